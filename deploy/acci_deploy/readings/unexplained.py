"""Where the picture differs from what the latent describes."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

HOTTEST_LEVELS = 128
"""The error that the map draws brightest."""
_THIRDS = [f"{row} {column}" for row in ("top", "middle", "bottom") for column in ("left", "centre", "right")]
_CELLS = 8


@dataclass(frozen=True)
class Unexplained:
    """Mean errors, in grey levels."""

    mean: float
    worst_region: str
    """Which ninth of the picture."""
    worst_region_mean: float
    cells: list[list[int]]
    """The map in 8 rows of 8."""


class ErrorMap:
    """Each pixel's reconstruction error, in its worst channel, averaged over about `window` steps."""

    def __init__(self, window: float = math.inf) -> None:
        self._window, self._count = window, 0
        self._mean: np.ndarray = np.zeros((0, 0), np.float32)

    def add(self, frame: np.ndarray, reconstruction: np.ndarray) -> None:
        red, green, blue = cv2.split(cv2.absdiff(frame, reconstruction))
        if not self._count:
            self._mean = np.zeros(red.shape, np.float32)
        self._count += 1
        cv2.accumulateWeighted(
            cv2.max(cv2.max(red, green), blue), self._mean, 1 / min(self._count, self._window)
        )

    def picture(self) -> np.ndarray:
        """uint8 RGB, from black through red to yellow."""
        heat = cv2.convertScaleAbs(self._mean, alpha=255 / HOTTEST_LEVELS)
        return cv2.cvtColor(cv2.applyColorMap(heat, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)

    def summary(self) -> Unexplained:
        thirds, cells = (cv2.resize(self._mean, (n, n), interpolation=cv2.INTER_AREA) for n in (3, _CELLS))
        worst = _THIRDS[thirds.argmax()].replace("middle centre", "centre")
        return Unexplained(
            float(self._mean.mean()), worst, float(thirds.max()), cells.round().astype(int).tolist()
        )
