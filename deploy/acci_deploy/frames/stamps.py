"""Times in ROS headers."""

from typing import Any

SECOND_NS = 10**9


def header_stamp_ns(message: Any) -> int:
    return message.header.stamp.sec * SECOND_NS + message.header.stamp.nanosec
