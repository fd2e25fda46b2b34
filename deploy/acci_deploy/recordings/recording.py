"""One camera's frames, from a bag or a video."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.frames import DepthFrame, UnreadableFrame, header_stamp_ns
from acci_deploy.recordings.bag import Bag, Logged
from acci_deploy.recordings.cameras import choose_camera, decode_logged
from acci_deploy.recordings.storage.finding import is_bag

logger = logging.getLogger(__name__)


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

    def notes(self) -> list[str]:
        """What a user should know of the file and its latest reading."""
        return []


class _BagRecording(Recording):
    bag: Bag
    topic: str

    def __init__(self, bag: Bag, topic: str | None) -> None:
        super().__init__(bag.path)
        camera = choose_camera(bag, topic)
        self.bag, self.topic, self.frame_count = bag, camera.name, camera.count
        self._last_fault = ""
        self.size = next(self.frames()).size

    def read(self, *other_topics: str) -> Iterator[Frame | Logged]:
        self.unreadable = 0
        for logged in self.bag.read(self.topic, *other_topics):
            if logged.topic != self.topic:
                if logged.message is not None:
                    yield logged
                continue
            try:
                rgb = decode_logged(logged.message)
            except (UnreadableFrame, DepthFrame) as error:
                self.unreadable += 1
                self._last_fault = str(error)
            else:
                yield Frame(rgb, header_stamp_ns(logged.message), logged.log_ns, logged.message)

    def notes(self) -> list[str]:
        skipped = f"Unreadable frames skipped: {self.unreadable}. The last one: {self._last_fault}."
        return self.bag.notes + [skipped] * bool(self.unreadable)


class _Video(Recording):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self._capture() as capture:
            self.frame_count = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))
            # FFmpeg would draw a text file as a film of a terminal.
            is_text = capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi")
            if is_text or not capture.read()[0]:
                raise UserError(f"{path} is neither a bag (.bag, .db3, .mcap) nor a video that OpenCV reads.")
        self.size = next(self.frames()).size

    def read(self, *other_topics: str) -> Iterator[Frame | Logged]:
        with self._capture() as capture:
            period_ns, time_ns = round(1e9 / (capture.get(cv2.CAP_PROP_FPS) or 25)), -1
            self._frames_read = 0
            while (bgr := capture.read()[1]) is not None:
                # Bare streams carry no times, and some containers lose the last few.
                declared_ns = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                time_ns = declared_ns if declared_ns > time_ns else max(time_ns, 0) + period_ns
                self._frames_read += 1
                yield Frame(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), 0, time_ns)

    def notes(self) -> list[str]:
        # Some containers only estimate their count.
        if self._frames_read >= 0.95 * self.frame_count - 1:
            return []
        return [
            f"{self.path.name} declares {self.frame_count} frames, and {self._frames_read} could be read."
        ]

    @contextmanager
    def _capture(self) -> Iterator[cv2.VideoCapture]:
        capture = cv2.VideoCapture(str(self.path.resolve()), cv2.CAP_FFMPEG)
        try:
            yield capture
        finally:
            capture.release()


@contextmanager
def open_recording(path: Path | str, topic: str | None = None) -> Iterator[Recording]:
    """Open a bag or a video that has at least one usable frame. A bag with several cameras needs `topic`."""
    path = Path(path).expanduser()
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if is_bag(path):
        with ExitStack() as cleanup:
            yield _BagRecording(Bag(path, cleanup), topic)
        return
    video = _Video(path)
    if topic is not None:
        raise UserError(f"{path} is a video, which has no topics. Leave out --topic.")
    yield video


def read_frames(path: Path | str, topic: str | None = None) -> Iterator[np.ndarray]:
    """Every readable frame of a bag or a video, as uint8 RGB (height, width, 3)."""
    with open_recording(path, topic) as recording:
        for frame in recording.frames():
            yield frame.rgb
        for note in recording.notes():
            logger.warning(note)
