"""A line of diagnostics."""

from dataclasses import dataclass, field
from enum import IntEnum


class Level(IntEnum):
    """As diagnostic_msgs numbers them."""

    OK = 0
    WARN = 1
    ERROR = 2
    STALE = 3


@dataclass(frozen=True)
class Status:
    name: str
    level: Level
    message: str
    values: dict[str, str] = field(default_factory=dict)
