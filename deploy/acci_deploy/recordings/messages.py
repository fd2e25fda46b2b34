"""The standard message types that are read and written. Being standard, they need no definition in a bag."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from acci_calibration.limits import MOST_UNPACKED_BYTES

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
JOINT_STATE = "sensor_msgs/msg/JointState"
FLOAT = "std_msgs/msg/Float64"
FLOAT_ARRAY = "std_msgs/msg/Float64MultiArray"
TWIST = "geometry_msgs/msg/Twist"
TWIST_STAMPED = "geometry_msgs/msg/TwistStamped"


@dataclass(frozen=True)
class Topic:
    name: str
    """With a leading slash, however the bag spells it."""
    type: str
    serialization: str
    """`ros1`, `cdr`, or one that cannot be read."""
    count: int

    def __str__(self) -> str:
        return f"{self.name} ({self.type}, {self.count})"


def absolute(topic: str) -> str:
    return "/" + topic.strip().strip("/")


def full_type_name(name: str) -> str:
    """ROS 1 and early ROS 2 leave out the `msg` in the middle."""
    return name.replace("/", "/msg/") if name.count("/") == 1 else name


@cache
def typestore(serialization: str) -> Typestore:
    return get_typestore(Stores.ROS1_NOETIC if serialization == "ros1" else Stores.ROS2_HUMBLE)


def check_unpacked(size: int) -> None:
    """Refuse a compressed message or chunk by the size that it declares."""
    if size > MOST_UNPACKED_BYTES:
        raise ValueError(f"a part unpacks to {size >> 20} MiB, over the limit of {MOST_UNPACKED_BYTES >> 20}")


def deserialize(data: bytes, topic: Topic) -> Any:
    """The message, whose arrays are views of `data`, or None if it is damaged."""
    store = typestore(topic.serialization)
    try:
        if topic.serialization == "ros1":
            return store.deserialize_ros1(memoryview(data), topic.type)
        # rosbag2 can compress each message. CDR itself never starts like zstd.
        if data.startswith(zstandard.FRAME_HEADER):
            check_unpacked(zstandard.frame_content_size(data))
            data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
        return store.deserialize_cdr(memoryview(data), topic.type)
    except (SerdeError, zstandard.ZstdError, MemoryError):
        return None
