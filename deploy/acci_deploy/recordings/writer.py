"""Writing bags of standard messages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2

from acci_calibration.camera import CameraModel
from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.recordings import messages

_NO_VALUES = np.empty(0)


def encode_jpeg(rgb: np.ndarray, quality: int, full_chroma: bool = False) -> bytes:
    """`full_chroma` keeps colour at full resolution, which pictures of a few dozen pixels need."""
    sampling = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444 if full_chroma else cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), options)[1].tobytes()


class BagWriter:
    """Builds messages for the bag's ROS version, and writes them. `write_bag` makes one."""

    def __init__(self, writer: rosbag1.Writer | rosbag2.Writer) -> None:
        self._writer = writer
        self._is_ros1 = isinstance(writer, rosbag1.Writer)
        self._store = messages.typestore("ros1" if self._is_ros1 else "cdr")
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, log_ns: int, message: Any) -> None:
        kind = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, kind, typestore=self._store)
        serialize = self._store.serialize_ros1 if self._is_ros1 else self._store.serialize_cdr
        self._writer.write(self._connections[topic], log_ns, serialize(message, kind))

    def build(self, kind: str, *fields: Any) -> Any:
        """Any standard message, from its fields in order."""
        return self._store.types[kind](*fields)

    def header(self, stamp_ns: int) -> Any:
        stamp = self.build("builtin_interfaces/msg/Time", *divmod(stamp_ns, SECOND_NS))
        sequence = [0] if self._is_ros1 else []
        return self.build("std_msgs/msg/Header", *sequence, stamp, "camera")

    def image(self, stamp_ns: int, rgb: np.ndarray) -> Any:
        height, width, _ = rgb.shape
        return self.build(
            messages.IMAGE, self.header(stamp_ns), height, width, "rgb8", 0, 3 * width, rgb.ravel()
        )

    def jpeg(self, stamp_ns: int, content: bytes) -> Any:
        return self.build(
            messages.COMPRESSED_IMAGE, self.header(stamp_ns), "jpeg", np.frombuffer(content, "u1")
        )

    def camera_info(self, stamp_ns: int, camera: CameraModel) -> Any:
        projection = np.hstack([camera.matrix, np.zeros((3, 1))])
        arrays = (np.ravel(values) for values in (camera.distortion, camera.matrix, np.eye(3), projection))
        whole_frame = self.build("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, False)
        described = camera.height, camera.width, camera.distortion_model, *arrays
        return self.build(messages.CAMERA_INFO, self.header(stamp_ns), *described, 0, 0, whole_frame)

    def floats(self, values: Iterable[float]) -> Any:
        layout = self.build("std_msgs/msg/MultiArrayLayout", [], 0)
        return self.build(messages.FLOAT_ARRAY, layout, np.fromiter(values, float))

    def named_values(self, stamp_ns: int, names: Sequence[str], values: np.ndarray) -> Any:
        """As a JointState's positions: the one standard message that gives each number a name."""
        rows = np.asarray(values, float), _NO_VALUES, _NO_VALUES
        return self.build(messages.JOINT_STATE, self.header(stamp_ns), names, *rows)


@contextmanager
def write_bag(path: Path, compress: bool = True) -> Iterator[BagWriter]:
    """A ROS 1 bag if `path` ends in .bag, a lone MCAP file if in .mcap, and otherwise a ROS 2 folder."""
    if path.suffix == ".bag":
        ros1 = rosbag1.Writer(path)
        if compress:
            ros1.set_compression(ros1.CompressionFormat.LZ4)
        with ros1:
            yield BagWriter(ros1)
    elif path.suffix == ".mcap":
        with TemporaryDirectory(dir=path.parent) as scratch:
            with write_bag(Path(scratch, "bag"), compress) as writer:
                yield writer
            next(Path(scratch, "bag").glob("*.mcap")).replace(path)
    else:
        # Humble cannot parse the metadata of version 9.
        ros2 = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
        if compress:
            ros2.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
        with ros2:
            yield BagWriter(ros2)
