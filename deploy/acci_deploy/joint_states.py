"""Measured joint positions from JointState messages, for the node and `replay` alike."""

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from acci_deploy.frames.stamps import header_stamp_ns

_MOST_KEPT = 256


class _Sample(NamedTuple):
    stamp_ns: int
    arrival_ns: int
    position: float


class JointStates:
    """Messages may list the joints in any order, and each may hold only some of them."""

    def __init__(self, names: list[str], stale_ns: int) -> None:
        self._stale_ns = stale_ns
        self._samples: dict[str, deque[_Sample]] = {name: deque(maxlen=_MOST_KEPT) for name in names}

    def add(self, message: Any, arrival_ns: int) -> None:
        stamp_ns = header_stamp_ns(message)
        for name, position in zip(message.name, message.position):
            samples = self._samples.get(name)
            # A driver that repeats its stamp is repeating an old reading.
            if samples is not None and not (samples and stamp_ns and stamp_ns == samples[-1].stamp_ns):
                samples.append(_Sample(stamp_ns, arrival_ns, float(position)))

    def positions(self, now_ns: int, stamp_ns: int = 0) -> np.ndarray:
        """Each joint's newest position, or NaN if it has none that arrived lately.

        With a frame's `stamp_ns`, the position nearest to it instead, unless the camera has another clock.
        """
        return np.array([self._position(samples, now_ns, stamp_ns) for samples in self._samples.values()])

    def _position(self, samples: deque[_Sample], now_ns: int, stamp_ns: int) -> float:
        if not samples or abs(now_ns - samples[-1].arrival_ns) > self._stale_ns:
            return math.nan
        chosen = samples[-1]
        if stamp_ns:
            nearest = min(reversed(samples), key=lambda sample: abs(sample.stamp_ns - stamp_ns))
            chosen = nearest if abs(nearest.stamp_ns - stamp_ns) <= self._stale_ns else chosen
        return chosen.position if math.isfinite(chosen.position) else math.nan
