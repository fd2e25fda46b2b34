"""A diagnosis: the factors ranked by cost, and the verdict. It is `diagnosis.json`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from acci_train.diagnosis.fit.linkage import near_start
from acci_train.diagnosis.fit.robot import Fit
from acci_train.diagnosis.footage import Footage
from acci_train.diagnosis.measurements import Measurement
from acci_train.diagnosis.pricing import Price
from acci_train.tasks import Task

Verdict = Literal["failed", "marginal", "sound", "unexplained"]


@dataclass(frozen=True)
class Finding:
    name: str
    value: Any
    unit: str
    uncertainty: float | None
    usual: Any
    trained: tuple[float, float] | None
    differs: bool
    outside_training: bool
    return_lost: float
    failed: bool
    lost_alone: float | None
    regained: float | None
    same_as: tuple[str, ...]
    note: str


@dataclass(frozen=True)
class Returns:
    usual: float
    """In the fitted simulator with every factor put back."""
    fitted: float
    recorded: float | None
    """From the tracked poses, where the recording shows this policy's whole episode."""


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    headline: str
    advice: list[str]
    factors: list[Finding]
    returns: Returns | None
    match: float
    """How much of the picture at the robot the fit accounts for, from 0 to 1."""
    seconds: tuple[float, float]
    """The stretch that was read."""
    notes: list[str]


def recorded_return(task: Task, footage: Footage, fit: Fit) -> float | None:
    """None unless this policy drove the robot from its start, in view, for about an episode or more."""
    episode_s = task.settings.episode_steps * task.period
    if not (
        footage.is_whole and footage.commands and footage.commands.are_policys and fit.movement.is_tracked
    ):
        return None
    if np.ptp(footage.seconds) < 0.9 * episode_s or not near_start(task, fit.poses[0]).all():
        return None
    rewards = task.reward(task.outcome(fit.poses, np.zeros((len(fit.poses), len(task.actions)))))
    # A robot that did well at first may have fallen later.
    first = footage.seconds - footage.seconds[0] <= episode_s
    return float(min(rewards.mean(), rewards[first].mean()) * task.settings.episode_steps)


def rank(
    measurements: Iterable[Measurement], prices: dict[str, Price], material: float, most_lost: float
) -> list[Finding]:
    """Costliest first, and of those that cost the same, the furthest from training."""

    def find(measured: Measurement) -> Finding:
        price = prices.get(measured.name)
        lost = round(max(0.0, min(price.lost, most_lost)), 1) if price else 0.0
        return Finding(
            name=measured.name,
            value=measured.value,
            unit=measured.unit,
            uncertainty=measured.uncertainty,
            usual=measured.usual,
            trained=measured.trained,
            differs=measured.differs,
            outside_training=measured.excess > 1,
            return_lost=lost,
            failed=bool(lost and lost >= material),
            lost_alone=round(price.lost_alone, 1) if price else None,
            regained=round(price.regained, 1) if price and price.regained is not None else None,
            same_as=measured.same_as,
            note=measured.note,
        )

    by_excess = sorted(
        measurements, key=lambda measured: (-measured.excess, not measured.differs, measured.name)
    )
    return sorted(map(find, by_excess), key=lambda finding: -finding.return_lost)
