"""Checks on the pixels that the encoder sees."""

from collections import deque

import cv2
import numpy as np

from acci_deploy.safety.faults import Fault, Streak

_BLANK_FRAMES = 3
# Means of 4x4 pixels quieten a dark sensor's noise, and keep parts that are two pixels wide.
_BLANK_SHRINK, _BLANK_LEVELS = 4, 6
_FROZEN_S = 0.5


class BlankCheck:
    def __init__(self) -> None:
        self._blank = Streak(_BLANK_FRAMES)

    @property
    def doubtful(self) -> bool:
        return bool(self._blank.length)

    def check(self, frame: np.ndarray) -> Fault | None:
        shrink = 1 / _BLANK_SHRINK
        coarse = cv2.resize(frame, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        contrast = np.ptp(coarse.reshape(-1, 3).T.copy(), axis=1).max()
        if self._blank.reached(contrast <= _BLANK_LEVELS):
            return Fault(
                "blank", "the picture is one flat colour. Check the lens, the light and the exposure."
            )
        return None


class FrozenCheck:
    """A robot at rest may give the same pixels for ever, but not one that is being pushed."""

    def __init__(self, control_rate_hz: float) -> None:
        self._efforts: deque[float] = deque(maxlen=max(2, round(_FROZEN_S * control_rate_hz)))
        self._pixels = b""
        self._frozen = False

    def check(self, frame: np.ndarray, effort: float) -> Fault | None:
        """`effort` is the size of the command that stood before this frame, where 1 counts as large."""
        previous, self._pixels = self._pixels, frame.tobytes()
        if self._pixels != previous:
            self._efforts.clear()
            self._frozen = False
            return None
        self._efforts.append(effort)
        # It stays frozen once the commands have stopped, so that arming cannot push blindly again.
        self._frozen |= len(self._efforts) == self._efforts.maxlen and sum(self._efforts) >= len(
            self._efforts
        )
        if self._frozen:
            return Fault(
                "frozen",
                f"no pixel changed in {_FROZEN_S:g} s of large commands. Check the camera and the drive.",
            )
        return None
