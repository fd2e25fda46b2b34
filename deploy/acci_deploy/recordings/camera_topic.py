"""A camera topic of a bag, as a recording."""

from collections.abc import Iterator

from acci_calibration.camera import CameraModel
from acci_calibration.errors import CalibrationError
from acci_deploy.frames import DepthFrame, UnreadableFrame, camera_from_info, header_stamp_ns
from acci_deploy.recordings.bag import Bag, Logged
from acci_deploy.recordings.cameras import choose_camera, decode_logged, find_camera_info
from acci_deploy.recordings.recording import Frame, Recording


class CameraTopic(Recording):
    bag: Bag
    topic: str

    def __init__(self, bag: Bag, topic: str | None) -> None:
        super().__init__(bag.path)
        camera = choose_camera(bag, topic)
        self.bag, self.topic, self.frame_count = bag, camera.name, camera.count
        self.info_topic = info.name if (info := find_camera_info(bag, camera)) else None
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

    def calibration(self) -> CameraModel | None:
        if self.info_topic is None:
            return None
        if (info := self.bag.first(self.info_topic)) is None:
            raise CalibrationError(f"No message on {self.info_topic} can be read.")
        return camera_from_info(info, self.topic)

    def notes(self) -> list[str]:
        skipped = f"Unreadable frames skipped: {self.unreadable}. The last one: {self._last_fault}."
        return self.bag.notes + [skipped] * bool(self.unreadable)
