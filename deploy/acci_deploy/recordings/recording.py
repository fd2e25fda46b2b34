"""One camera's frames, whatever holds them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from acci_calibration.camera import CameraModel
from acci_deploy.recordings.bag import Bag, Logged


@dataclass(frozen=True)
class Frame:
    rgb: np.ndarray
    header_ns: int
    """As the driver wrote it, even if zero. A video has none, so it is zero there."""
    log_ns: int
    """When it was recorded. In a video, the time from the start."""
    message: Any = None

    @property
    def stamp_ns(self) -> int:
        return self.header_ns or self.log_ns

    @property
    def size(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]


class Recording(ABC):
    """What `open_recording` gives."""

    bag: Bag | None = None
    topic: str | None = None
    info_topic: str | None = None
    """The camera_info that goes with `topic`."""
    frame_count: int
    """As the file declares it, for progress bars."""
    size: tuple[int, int]
    """The first frame's width and height."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unreadable = 0
        """Frames that the latest reading skipped."""

    @abstractmethod
    def read(self, *other_topics: str) -> Iterator[Frame | Logged]:
        """The readable frames, and between them the messages of other topics, in log order."""

    def frames(self) -> Iterator[Frame]:
        return (item for item in self.read() if isinstance(item, Frame))

    def calibration(self) -> CameraModel | None:
        """From the first message on `info_topic`. None if there is no such topic, or it says uncalibrated."""
        return None

    @abstractmethod
    def notes(self) -> list[str]:
        """What a user should know of the file and its latest reading."""
