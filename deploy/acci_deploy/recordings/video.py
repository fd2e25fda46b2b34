"""A video file, as a recording."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from acci_calibration.limits import oversize
from acci_deploy.errors import UserError
from acci_deploy.recordings.bag import Logged
from acci_deploy.recordings.recording import Frame, Recording


class Video(Recording):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        try:
            str(path.resolve()).encode()
        except UnicodeEncodeError:
            # OpenCV would crash on it.
            raise UserError(
                f"The path {path.resolve()} is not UTF-8. Rename the video or its folder."
            ) from None
        with self._capture() as capture:
            self.frame_count = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))
            width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
            if fault := oversize(int(width), int(height)):
                raise UserError(f"{path}: {fault}.")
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
