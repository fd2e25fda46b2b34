"""The reasons for which the guard trips, or arming is refused."""

from dataclasses import dataclass
from typing import Literal

Cause = Literal[
    "stalled", "late", "frozen", "blank", "scene", "limits", "encoders", "not finite", "stopped", "unlearned"
]


@dataclass(frozen=True)
class Fault:
    cause: Cause
    detail: str

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}"


class Streak:
    """Counts the frames in a row on which something was so."""

    def __init__(self, needed: int) -> None:
        self._needed = needed
        self.length = 0

    def reached(self, is_so: bool) -> bool:
        self.length = self.length + 1 if is_so else 0
        return self.length >= self._needed
