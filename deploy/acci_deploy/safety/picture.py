"""Checks on the pixels that the encoder sees."""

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
    """A robot at rest may give the same pixels for ever, but not one that is being pushed.

    Large commands trip it in half a second. Smaller ones add up, as a balancing policy's do.
    """

    def __init__(self, control_rate_hz: float) -> None:
        self._needed = max(2, round(_FROZEN_S * control_rate_hz))
        self._pixels = b""
        self._pushed = 0.0

    def check(self, frame: np.ndarray, effort: float) -> Fault | None:
        """`effort` is the size of the command that stood before this frame, where 1 counts as large."""
        previous, self._pixels = self._pixels, frame.tobytes()
        self._pushed = self._pushed + min(effort, 1) if self._pixels == previous else 0.0
        if self._pushed >= self._needed:
            return Fault("frozen", "no pixel changes under the commands. Check the camera and the drive.")
        return None
