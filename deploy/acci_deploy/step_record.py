"""The node's record of each step, which lets `replay` act on exactly the frames that the node did.

It travels on `~/step` as the `data` of a std_msgs/Float64MultiArray:

    FORMAT, index, stamp seconds, stamp nanoseconds, fingerprint, reset, action..., [applied..., encoders...]

The stamp is split because a float64 cannot hold it whole.
"""

import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from acci_deploy.frames.stamps import SECOND_NS, header_stamp_ns

STEP_TOPIC = "~/step"
FORMAT = 0xACC1_0001
"""Tells this record, and its version, from any other array on a topic called `step`."""

_FIELDS_BEFORE_ACTION = 6
_FINGERPRINT_STRIDE = 61  # A prime, so that the samples fall on every column and channel.


@dataclass(frozen=True)
class StepRecord:
    index: int
    """Counts the node's steps from its start, through resets. A skip shows that a record was lost."""
    stamp_ns: int
    """The frame's header stamp as it came, even if zero."""
    fingerprint: int
    """Tells frames apart where their stamps do not."""
    reset: bool
    """Whether the policy had no history before this step, as on the node's first."""
    action: tuple[float, ...]
    """The policy's own action in SI units, before any guard, cap or scale. More may follow it."""

    @classmethod
    def of(cls, frame_message: Any, *, index: int, reset: bool, action: Iterable[float]) -> "StepRecord":
        """The record of a step on an Image or CompressedImage."""
        stamp_ns = header_stamp_ns(frame_message)
        return cls(index, stamp_ns, fingerprint(frame_message), reset, tuple(map(float, action)))

    def split(self, actions: int, encoders: int = 0) -> tuple[tuple[float, ...], ...] | None:
        """The policy's own action, the one that entered its history, and the encoder positions that it read.

        None if the record is of a bundle with other counts.
        """
        values = self.action * 2 if len(self.action) == actions else self.action
        if len(values) != 2 * actions + encoders:
            return None
        return values[:actions], values[actions : 2 * actions], values[2 * actions :]

    def to_data(self) -> list[float]:
        fields = FORMAT, self.index, *divmod(self.stamp_ns, SECOND_NS), self.fingerprint, self.reset
        return [*map(float, fields), *self.action]

    @classmethod
    def from_data(cls, data: Sequence[float]) -> "StepRecord | None":
        """None if the array is something else."""
        fields, action = data[:_FIELDS_BEFORE_ACTION], data[_FIELDS_BEFORE_ACTION:]
        if not len(action) or fields[0] != FORMAT or not all(map(math.isfinite, fields)):
            return None
        _, index, seconds, nanoseconds, checksum, reset = map(int, fields)
        return cls(index, seconds * SECOND_NS + nanoseconds, checksum, bool(reset), tuple(map(float, action)))


def fingerprint(frame_message: Any) -> int:
    """A checksum of a sample of the message's data: the whole would cost a millisecond a frame."""
    return zlib.crc32(np.frombuffer(frame_message.data, np.uint8)[::_FINGERPRINT_STRIDE].tobytes())
