"""Automatic randomization: each factor's range widens while it is mastered at its edge (section 4.2)."""

from typing import Any

import numpy as np

from acci_train.recipes.settings import RandomizationSettings
from acci_train.sim.scenes import STATE, Scenes, draw_styles
from acci_train.tasks import Task
from acci_train.tasks.factors import CLUTTER, MOTION

# Real rigs are often quite sharp, clean and prompt, which uniform draws would never be.
OFTEN_ABSENT = {CLUTTER: 0.3, MOTION: 0.3, "sensor.noise": 0.15, "sensor.blur": 0.15, "control.delay": 0.2}
# A robot most often has about its model's colours, and clutter hides one painted at random.
TRUE_COLOR_SHARE_PLAIN, TRUE_COLOR_SHARE_IN_CLUTTER, TRUE_COLOR_SPREAD = 0.25, 0.7, 0.25
# In a dim room a camera turns up its gain and exposure, so noise and blur come with it.
DIM_SHARE = 0.33
WHEN_DIM = {"light": (0, 0.35), "sensor.noise": (0.3, 1), "sensor.blur": (0.4, 1)}
# Where a robot was measured, most scenes have its colours and show its backdrop whole.
MEASURED_SHARE = 0.75


class Randomization:
    def __init__(self, task: Task, settings: RandomizationSettings) -> None:
        self._task, self.settings = task, settings
        self.widths = {name: settings.start_width for name, factor in task.factors.items() if factor.widest}
        """How far each randomized factor's range has grown, as a share of its widest."""

    def bounds(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._task.factors[name].bounds(self.widths.get(name, 0))

    def draw(self, name: str, rng: np.random.Generator, count: int) -> np.ndarray:
        low, high = self.bounds(name)
        if name == MOTION and not high.any():
            return np.zeros((count, 1))
        share = rng.random((count, len(low)))
        if name == CLUTTER:
            share = np.minimum(1, 0.3 + share)  # Faint clutter teaches little.
        if name in OFTEN_ABSENT:
            share *= rng.random((count, 1)) >= OFTEN_ABSENT[name]
        return low + share * (high - low)

    def draw_on_boundary(self, name: str, rng: np.random.Generator, count: int) -> np.ndarray:
        """Values on an edge of the range that has moved away from the usual one."""
        (low, high), usual = self.bounds(name), self._task.factors[name].usual
        at_top = ((rng.random((count, len(low))) < 0.5) | (low == usual)) & (high != usual)
        return np.where(at_top, high, low)

    def draw_scenes(self, rng: np.random.Generator, qpos: np.ndarray) -> Scenes:
        factors = {name: self.draw(name, rng, len(qpos)) for name in self._task.factors}
        dim = rng.random(len(qpos)) < DIM_SHARE
        for name, shares in WHEN_DIM.items():
            low, high = self.bounds(name)
            factors[name][dim] = low + rng.uniform(*shares, (dim.sum(), 1)) * (high - low)
        share = np.where(factors[CLUTTER][:, 0], TRUE_COLOR_SHARE_IN_CLUTTER, TRUE_COLOR_SHARE_PLAIN)
        true_colors = rng.random(len(qpos)) < share
        if self._task.backdrop is not None:
            as_measured = rng.random(len(qpos)) < MEASURED_SHARE
            true_colors |= as_measured
            factors[CLUTTER][as_measured] = 1
        for part in self._task.parts:
            colors, usual = factors[part.color_factor], self._task.factors[part.color_factor].usual
            colors[true_colors] = usual + TRUE_COLOR_SPREAD * (colors[true_colors] - usual)
        return {STATE: qpos, **factors, **draw_styles(self._task, rng, len(qpos))}

    def update(self, scores: dict[str, float]) -> None:
        settings = self.settings
        for name, score in scores.items():
            direction = (score > settings.widen_above) - (score < settings.narrow_below)
            width = round(self.widths[name] + direction * settings.step, 6)
            self.widths[name] = min(max(width, settings.start_width), 1.0)

    def entropy_gain(self) -> float:
        """Nats that widening has added to the factors with slots. It stands in for the KL of Eq. 4.10."""
        factors, start = self._task.factors, self.settings.start_width
        return sum(
            len(factors[name].nominal) * float(np.log(width / start))
            for name, width in self.widths.items()
            if factors[name].has_slot
        )

    def state_dict(self) -> dict[str, Any]:
        return dict(self.widths)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.widths = dict(state)
