"""The alarms that a bundle carries, set on held-out scenes to stated false-alarm rates."""

import math
from typing import NamedTuple

import numpy as np

from acci_deploy.manifest import Factor, Meter, SceneLimits, Slot
from acci_deploy.readings.doubt import doubt_of, trust_slot
from acci_deploy.readings.gauges import BLUR, BRIGHTNESS, NOISE
from acci_train.export.held_out import HeldOut

FACTOR_FALSE_ALARMS = 0.05
"""The share of scenes in which any factor is wrongly said to be outside its range, or wrongly at its edge."""
SCENE_FALSE_ALARMS = 0.03
"""The share of well-read frames that are called unfamiliar."""
INNER_SHARE = 0.75
"""A factor is not at its edge until it has gone this far from nominal towards it."""
_LEAST_DOUBT_LIMIT = 1.0  # Another renderer alone can raise a misfit, so under one doubling is never a sign.


class _Channel(NamedTuple):
    """A meter before its thresholds, with its reading and the truth in each scene."""

    meter: Meter
    read: np.ndarray
    truth: np.ndarray

    @property
    def open_sides(self) -> list[bool]:
        """Whether a robot could lie below, and above, the trained range."""
        (low, high), (least, most) = self.meter.trained, self.meter.possible
        return [least is None or low > least, most is None or high < most]


def scene_limits(held_out: HeldOut, slots: list[Slot], well_read: np.ndarray) -> SceneLimits:
    """The trained range holds frames that hide the robot, so only the `well_read` ones set the limit."""
    misfit, trust = held_out.misfit[well_read], trust_slot(slots, held_out.latent.mean(0))
    median = max(round(float(np.median(misfit)), 3), 1e-3)
    limit = np.quantile(doubt_of(misfit, held_out.latent[well_read], median, trust), 1 - SCENE_FALSE_ALARMS)
    return SceneLimits(
        misfit_median=median,
        trust_slot=trust,
        doubt_limit=round(max(float(limit), _LEAST_DOUBT_LIMIT), 3),
        false_alarm_rate=SCENE_FALSE_ALARMS,
    )


def set_meters(
    held_out: HeldOut,
    slots: list[Slot],
    factors: dict[str, Factor],
    possible: dict[str, tuple[float, float]],
    familiar: np.ndarray,
) -> list[Meter]:
    """Every side on which a range can be left gets an equal part of the false alarms."""
    channels = [*_slot_channels(held_out, slots, factors, possible), *_gauge_channels(held_out, factors)]
    rate = FACTOR_FALSE_ALARMS / sum(sum(channel.open_sides) for channel in channels)
    return [_with_thresholds(channel, familiar, rate) for channel in channels]


def _slot_channels(
    held_out: HeldOut, slots: list[Slot], factors: dict[str, Factor], possible: dict[str, tuple[float, float]]
) -> list[_Channel]:
    channels = []
    for name, factor in factors.items():
        indices = [index for index, slot in enumerate(slots) if slot.factor == name]
        for part, index in enumerate(indices if name not in ("sensor.noise", "sensor.blur") else []):
            least, most = (bound if math.isfinite(bound) else None for bound in possible[name])
            meter = _meter(factor, slots[index].name, part, possible=(least, most))
            channels.append(_Channel(meter, held_out.latent[:, index], held_out.scenes[name][:, part]))
    return channels


def _gauge_channels(held_out: HeldOut, factors: dict[str, Factor]) -> list[_Channel]:
    noise, softness, brightness = held_out.gauges.T
    # A line through the medians of the sharper and the softer half, which outliers cannot tilt.
    trials = held_out.blur_trials[held_out.blur_trials[:, 0].argsort()]
    sharp, soft = (np.median(half, axis=0) for half in np.array_split(trials, 2))
    scale = (soft[0] - sharp[0]) / max(soft[1] - sharp[1], 0.1)
    line = round(scale, 4), round(sharp[0] - scale * sharp[1], 4)
    dimmest, usual = np.quantile(brightness, [0.01, 0.5]).round().tolist()
    light = Factor(name="light", unit="grey levels", nominal=[usual], low=[dimmest], high=[255])
    return [
        _Channel(
            _meter(light, BRIGHTNESS, possible=(0, 255)).model_copy(update={"name": "brightness"}),
            brightness,
            np.full_like(brightness, usual),  # It has no true value, so no scene counts as at its edge.
        ),
        _Channel(_meter(factors["sensor.noise"], NOISE), noise, held_out.scenes["sensor.noise"][:, 0]),
        _Channel(
            _meter(factors["sensor.blur"], BLUR).model_copy(update={"line": line}),
            line[0] * softness + line[1],
            held_out.scenes["sensor.blur"][:, 0],
        ),
    ]


def _meter(
    factor: Factor, signal: str, part: int = 0, possible: tuple[float | None, float | None] = (0, None)
) -> Meter:
    return Meter(
        name=factor.name,
        factor=factor.name,
        unit=factor.unit,
        signal=signal,
        possible=possible,
        nominal=float(np.clip(factor.nominal[part], factor.low[part], factor.high[part])),
        trained=(factor.low[part], factor.high[part]),
    )


def _with_thresholds(channel: _Channel, familiar: np.ndarray, rate: float) -> Meter:
    meter, read, truth = channel.meter, channel.read[familiar], channel.truth[familiar]
    edge: list[float | None] = [None, None]
    outside: list[float | None] = [None, None]
    for side, sign in enumerate((-1, 1)):
        if channel.open_sides[side]:
            bound = sign * meter.trained[side]
            inner = sign * meter.nominal + INNER_SHARE * (bound - sign * meter.nominal)
            edge[side] = sign * _passed_rarely(sign * read[sign * truth <= inner], inner, rate)
            outside[side] = sign * _passed_rarely(sign * read, bound, rate)
    return meter.model_copy(update={"edge": tuple(edge), "outside": tuple(outside)})


def _passed_rarely(readings: np.ndarray, floor: float, rate: float) -> float:
    """A value, not under `floor`, that one more such reading passes with a chance of `rate` at most."""
    rank = max(1, int(rate * (len(readings) + 1)))
    return round(max([floor, *np.sort(readings)[-rank:][:1].tolist()]), 4)
