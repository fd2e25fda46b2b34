"""Samples a policy's steps, and smooths them into readings."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from acci_deploy.manifest import Manifest
from acci_deploy.policy import Step
from acci_deploy.readings.doubt import is_familiar
from acci_deploy.readings.factors import Reading, read_factors
from acci_deploy.readings.gauges import GAUGES, measure

SMOOTHING_S = 2.0
_SAMPLES_HZ = 2.5


class Monitor:
    """Give `add` every step. It keeps the last `SMOOTHING_S`, or with `keep_all` a whole recording."""

    def __init__(self, manifest: Manifest, keep_all: bool = False) -> None:
        self._manifest = manifest
        self._stride = max(1, round(manifest.control_rate_hz / _SAMPLES_HZ))
        self._window = max(1, round(SMOOTHING_S * manifest.control_rate_hz / self._stride))
        self._samples: deque[np.ndarray] = deque(maxlen=None if keep_all else self._window)
        self._previous: np.ndarray | None = None
        self._steps = 0

    def add(self, step: Step) -> None:
        if self._steps % self._stride == 0:
            familiar = is_familiar(step.misfit, step.latent, self._manifest)
            self._samples.append(np.hstack([step.latent, measure(step.frame, self._previous), familiar]))
        self._previous, self._steps = step.frame, self._steps + 1

    def forget(self) -> None:
        self._samples.clear()
        self._previous, self._steps = None, 0

    def readings(self) -> list[Reading]:
        return self._read(self._samples)

    def over_time(self) -> dict[int, list[Reading]]:
        """The readings of each `SMOOTHING_S` of a whole recording, by the step in its middle."""
        samples = np.array(self._samples)
        windows = np.array_split(np.arange(len(samples)), max(1, len(samples) // self._window))
        return {self._stride * int(rows.mean()): self._read(samples[rows]) for rows in windows}

    def _read(self, samples: Iterable[np.ndarray]) -> list[Reading]:
        rows = np.reshape(list(samples), (-1, len(self._manifest.slots) + len(GAUGES) + 1))
        return read_factors(self._manifest, rows[:, :-1], rows[:, -1] > 0)


def rank_factors(manifest: Manifest, steps: Iterable[Step]) -> list[str]:
    """Every factor, the most suspect first. Those that no frame shows, such as the delay, come last."""
    monitor = Monitor(manifest, keep_all=True)
    for step in steps:
        monitor.add(step)
    readings = sorted(monitor.readings(), key=lambda reading: -reading.suspicion)
    names = [*(reading.factor for reading in readings), *(factor.name for factor in manifest.factors)]
    return list(dict.fromkeys(names))
