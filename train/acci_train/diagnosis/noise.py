"""Sensor noise, and what its clipping at black and white does to a picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

MOST = 400.0


@dataclass(frozen=True)
class Noise:
    """Clipped noise lifts black and dims white, so a noisy camera would otherwise pass for a grey wall."""

    level: float
    """As `sensor.noise` states it: grey levels on a frame of twice the training size."""
    binning: float
    """Camera pixels, in which it is clipped, along the side of a training pixel."""

    @classmethod
    def measure(cls, frames: np.ndarray, binning: float) -> "Noise":
        """From how the pixels of `frames` (steps, pixels, 3) change from one frame to the next."""
        if len(frames) < 2:
            return cls(0, binning)
        changes = np.square(np.diff(frames, axis=0)).mean(-1)
        calm = changes <= 15 * np.median(changes) + 1  # The rest is motion.
        weights = calm / np.maximum(calm.sum(0), 1)
        mean = np.einsum("tp,tpc->pc", weights, frames[1:] + frames[:-1]) / 2
        flicker = (weights * changes).sum(0) / 2

        def excess(level: float) -> float:
            _, means, deviations = cls(level, binning)._table
            return float(np.median(np.square(np.interp(mean, means, deviations)).mean(-1) - flicker))

        if excess(0) >= 0:
            return cls(0, binning)
        return cls(brentq(excess, 0, MOST, xtol=0.05) if excess(MOST) > 0 else MOST, binning)

    def undo(self, mean: np.ndarray) -> np.ndarray:
        """The true grey levels that average to `mean`."""
        levels, means, _ = self._table
        return np.interp(mean, means, levels)

    def deviation(self, mean: np.ndarray) -> np.ndarray:
        _, means, deviations = self._table
        return np.interp(mean, means, deviations)

    def add(self, picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if not self.level:
            return picture
        _, means, deviations = self._table
        index = (picture + 0.5).astype(np.uint8)
        grain = rng.standard_normal(picture.shape, np.float32)
        return picture + (means - np.arange(256)).take(index) + deviations.take(index) * grain

    @cached_property
    def _table(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each grey level, and the mean and deviation of a training pixel that shows it."""
        levels, sigma = np.arange(256.0), max(self.level * self.binning / 2, 1e-3)
        edges = np.stack([-levels, 255 - levels]) / sigma
        (below, upto), density = ndtr(edges), np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)
        first = edges[0] * below + edges[1] * (1 - upto) + density[0] - density[1]
        inside = upto - below + edges[0] * density[0] - edges[1] * density[1]
        second = edges[0] ** 2 * below + edges[1] ** 2 * (1 - upto) + inside
        spread = sigma * np.sqrt(np.maximum(second - first**2, 0)) / self.binning
        return levels, levels + sigma * first, spread * bool(self.level)
