"""What each factor costs: the policy's return in the twin, with that factor alone and with it put back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from acci_deploy import Policy
from acci_train.diagnosis.measurements import Survey
from acci_train.diagnosis.stage import Stage
from acci_train.diagnosis.twin import Twin
from acci_train.evaluation.running import drive

MOST_EPISODES = 6
# Under this share of the return, a difference between episodes means nothing.
RESOLUTION = 0.04


@dataclass(frozen=True)
class Price:
    lost_alone: float = 0.0
    regained: float | None = None
    """By putting it back. None where the fitted robot had nothing left to regain."""
    lost: float = 0.0
    """The greater of the two, counting only what stands clear of chance."""


class Pricing:
    """Episodes with the same seed start alike, and more are run only where the verdict is still open."""

    def __init__(
        self, policy: Policy, stage: Stage, survey: Survey, material_share: float, tick: Callable[[], object]
    ) -> None:
        self._policy, self._stage, self._survey, self._tick = Policy(policy.bundle), stage, survey, tick
        self._conditions, self._least = survey.fitted, 2
        self._returns: dict[frozenset[str], list[float]] = {}
        self._shifted = frozenset(name for name, found in survey.measurements.items() if found.differs)
        self.usual_return = float(self._run((), 2).mean())
        self.material = material_share * abs(self.usual_return)
        self._resolution = RESOLUTION * abs(self.usual_return)

    @property
    def fitted_return(self) -> float:
        return float(self._run(self._shifted, max(2, len(self._returns.get(self._shifted, [])))).mean())

    def look_harder(self) -> None:
        """For a failure that was seen and that the best fit does not repeat: the robot is near the edge."""
        self._conditions, self._least = self._survey.at_worst(), MOST_EPISODES // 2
        self._returns = {frozenset(): self._returns[frozenset()]}

    def prices(self) -> dict[str, Price]:
        excess = {name: self._survey.measurements[name].excess for name in sorted(self._shifted)}
        counts = {name: 1 if excess[name] < 0.9 else self._least for name in excess}
        alone = {name: self._gap((), [name], counts[name])[0] for name in excess}
        regained: dict[str, tuple[float, float]] = {}

        # A fault makes the policy fragile, and any harmless difference then seems to cost. So those are
        # priced on a robot whose faults are put right.
        suspects = {name for name in excess if excess[name] > 1 or alone[name] >= self.material}
        rig = self._shifted
        for group in (suspects, self._shifted - suspects):
            if group and self._gap((), rig, 2)[0] >= self.material / 2:
                regained |= {name: self._gap(rig - {name}, rig, 2) for name in sorted(group)}
                rig -= {name for name in group if max(alone[name], regained[name][0]) >= self.material / 2}

        def price(name: str) -> Price:
            mean, doubt = regained.get(name, (None, 0))
            lost = max(alone[name], (mean or 0) - doubt * (0.5 if name in suspects else 1))
            return Price(alone[name], mean, lost if lost >= self._resolution else 0)

        return {name: price(name) for name in excess}

    def _gap(self, better: Iterable[str], worse: Iterable[str], count: int) -> tuple[float, float]:
        """The mean difference in return between two sets of shifted factors, and its standard error."""
        while True:
            gaps = self._run(better, count) - self._run(worse, count)
            mean = float(gaps.mean())
            doubt = float(gaps.std(ddof=1) / np.sqrt(count)) if count > 1 else abs(mean) * 2
            # The spread of two or three episodes can be small by luck.
            doubt *= 1 + 4 / count**2
            if count >= MOST_EPISODES or abs(mean - self.material) > 1.5 * doubt:
                return mean, doubt
            count += 1 + (count > 1)

    def _run(self, shifted: Iterable[str], count: int) -> np.ndarray:
        names, survey = frozenset(shifted), self._survey
        returns = self._returns.setdefault(names, [])
        for seed in range(len(returns), count):
            with Twin(
                self._stage, survey.usual | {name: self._conditions[name] for name in names}, seed
            ) as twin:
                returns.append(drive(self._policy, twin).total)
            self._tick()
        return np.array(returns[:count])
