"""Each factor's reading in physical units, against the range that the policy was trained on."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from acci_deploy.manifest import Manifest, Meter
from acci_deploy.readings.gauges import GAUGES

State = Literal["unknown", "within", "edge", "outside"]
_WHERE = {"within": "within", "edge": "at or past the edge of", "outside": "outside"}


@dataclass(frozen=True)
class Reading:
    name: str
    """The factor's, or `brightness`, which is the frames' own witness to `light`."""
    factor: str
    source: Literal["encoder", "frames"]
    value: list[float]
    """One number, or three for a colour. Empty before the first frame."""
    unit: str
    nominal: list[float]
    low: list[float]
    high: list[float]
    """With `low`, the trained range."""
    state: State
    """`unknown` where the encoder does not recognise the robot, so that its value is only a hint."""
    at_least: bool
    """Whether the encoder is pinned at the edge of its range: the truth may lie further from nominal."""
    suspicion: float
    """How far it has gone from nominal towards its alarm, which is at 1."""

    @property
    def alarming(self) -> bool:
        return self.state in ("edge", "outside")

    @property
    def trained(self) -> str:
        return f"{numbers(self.low)} to {numbers(self.high)}"

    @property
    def amount(self) -> str:
        amount = f"{numbers(self.value)} {self.unit}" if self.value else "none"
        if not self.at_least:
            return amount
        return f"at least {amount}" if self.value > self.nominal else f"{amount} (at least this far off)"

    def __str__(self) -> str:
        if self.state == "unknown":
            return "No frame shows the robot" if self.value else "No frames"
        beyond = any(not low <= value <= high for low, value, high in zip(self.low, self.value, self.high))
        where = "within its error of" if beyond and self.state == "within" else _WHERE[self.state]
        return f"{self.amount}, {where} the trained {self.trained}"


def numbers(values: Iterable[float]) -> str:
    return ",".join(f"{round(value, 3) + 0.0:.3g}" for value in values)


def read_factors(manifest: Manifest, signals: np.ndarray, familiar: np.ndarray) -> list[Reading]:
    """From the medians of some samples. `signals` (samples, slots + gauges) are latents, then `GAUGES`."""
    finite = np.isfinite(signals).all(axis=1)
    signals, familiar = signals[finite], familiar[finite]
    recognised = bool(len(signals)) and familiar.mean() >= 0.5
    names = [*(slot.name for slot in manifest.slots), *GAUGES]
    shown = signals[familiar] if recognised else signals
    medians = dict(zip(names, np.median(shown, axis=0).tolist())) if len(shown) else {}
    groups = groupby(manifest.reference.meters, lambda meter: meter.name)
    return [_read(list(meters), medians, recognised) for _, meters in groups]


def _read(meters: list[Meter], medians: dict[str, float], recognised: bool) -> Reading:
    first = meters[0]
    by_encoder = first.signal not in GAUGES
    values = [meter.read(medians[meter.signal]) for meter in meters] if medians else []
    state: State = "unknown"
    if values and (recognised or not by_encoder):
        outside = any(_beyond(value, meter.outside) for meter, value in zip(meters, values))
        at_edge = any(_beyond(value, meter.edge) for meter, value in zip(meters, values))
        state = "outside" if outside else "edge" if at_edge else "within"
    return Reading(
        name=first.name,
        factor=first.factor,
        source="encoder" if by_encoder else "frames",
        value=values,
        unit=first.unit,
        nominal=[meter.nominal for meter in meters],
        low=[meter.trained[0] for meter in meters],
        high=[meter.trained[1] for meter in meters],
        state=state,
        at_least=by_encoder and state in ("edge", "outside"),
        suspicion=max(map(_suspicion, meters, values), default=0.0),
    )


def _beyond(value: float, limits: tuple[float | None, float | None]) -> bool:
    low, high = limits
    return (low is not None and value < low) or (high is not None and value > high)


def _suspicion(meter: Meter, value: float) -> float:
    """Where a side has no alarm, as for a colour, the whole trained range stands for the way to one."""
    alarm = meter.edge[value > meter.nominal]
    way = meter.trained[1] - meter.trained[0] if alarm is None else alarm - meter.nominal
    return abs(value - meter.nominal) / max(abs(way), 1e-3)
