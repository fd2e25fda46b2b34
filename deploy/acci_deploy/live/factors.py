"""Each visual factor's smoothed reading, against the range that the policy was trained on."""

from collections.abc import Iterable

import numpy as np

from acci_deploy.live.status import Level, Status
from acci_deploy.manifest import Factor, Manifest

_SMOOTHING_S = 1.0
# An encoder reads little beyond what it was trained on, so a reading this near the edge may be far past it.
_EDGE_SHARE = 0.15


class FactorReadings:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._window = max(1.0, _SMOOTHING_S * manifest.control_rate_hz)
        self._mean = np.zeros(len(manifest.slots))
        self._count = 0

    def add(self, latent: np.ndarray) -> None:
        if np.isfinite(latent).all():
            self._count += 1
            self._mean += (latent - self._mean) / min(self._count, self._window)

    def statuses(self, current: bool) -> list[Status]:
        """`current` says whether the robot was lately recognised. If not, the readings are marked stale."""
        statuses = []
        for factor in self._manifest.factors:
            slots = [index for index, slot in enumerate(self._manifest.slots) if slot.factor == factor.name]
            if slots:
                error = np.take(self._manifest.reference.slot_error, slots)
                statuses.append(self._status(factor, self._mean[slots], error, current))
        return statuses

    def _status(self, factor: Factor, reading: np.ndarray, error: np.ndarray, current: bool) -> Status:
        if not factor.name.startswith("camera."):
            reading = reading.clip(0)  # A very sharp or clean picture can read a little under zero.
        trained = f"{_numbers(factor.low)} to {_numbers(factor.high)}"
        values = {
            "reading": _numbers(reading) if self._count else "none",
            "trained": trained,
            "unit": factor.unit,
        }
        if not current:
            return Status(factor.name, Level.STALE, "No frame shows the robot", values)
        low, nominal, high = np.array([factor.low, factor.nominal, factor.high])
        outside = (reading < low - 2 * error) | (reading > high + 2 * error)
        at_edge = (low < nominal) & (reading < low + _EDGE_SHARE * (nominal - low))
        at_edge |= (high > nominal) & (reading > high - _EDGE_SHARE * (high - nominal))
        # A colour's range ends where colours do.
        where = (
            "outside" if outside.any() else "at the edge of" if factor.unit != "rgb" and at_edge.any() else ""
        )
        message = f"{values['reading']} {factor.unit}, {where or 'within'} the trained {trained}"
        return Status(factor.name, Level.WARN if where else Level.OK, message, values)


def _numbers(values: Iterable[float]) -> str:
    return ",".join(f"{round(value, 3) + 0.0:.3g}" for value in values)
