"""What the readers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from pathlib import Path

from acci_deploy.recordings.messages import Topic

RawMessage = tuple[str, int, bytes]
"""The topic's absolute name, the log time in nanoseconds, and the serialized message."""


class BagFile(ABC):
    errors: tuple[type[Exception], ...] = (ValueError, MemoryError)
    """What a damaged file raises. Each reader adds its library's own."""
    cure = ""
    """What to try on a file that does not open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fault = ""
        """What `topics` found wrong, as a predicate to follow the file's name."""

    @abstractmethod
    def topics(self) -> list[Topic]:
        """A name comes more than once if several publishers used it."""

    @abstractmethod
    def messages(self, names: Collection[str]) -> Iterator[RawMessage]:
        """The messages on these topics, in the order that they were logged."""
