"""GenerateDifference of Algorithm 3: a scene's partner, which differs in the state or in one factor."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from acci_train.randomization import Randomization
from acci_train.sim.scenes import PATTERN, STATE, Scenes
from acci_train.tasks import Task
from acci_train.tasks.factors import CLUTTER
from acci_train.vae.slots import Slots


class Labels(NamedTuple):
    """What only a simulator knows about frames."""

    truth: Tensor
    """The true slots, scaled."""
    ends: Tensor
    """Each part's ends, in pixels from the centre."""
    fill: Tensor
    """(frames, parts, rows, columns): the share of each of the finder's cells that each part fills."""
    shown: Tensor
    """(frames,): 0 where the robot was left out, otherwise 1."""


class Pairs(NamedTuple):
    """A batch for the VAE."""

    frames: Tensor
    """Every pair's first frame, then every second one, then the single frames."""
    changed: Tensor
    """(pairs, slots): which slots may differ."""
    cause: Tensor
    """(pairs,): what differs, as an index into `Differences.causes`."""
    on_boundary: Tensor
    """(pairs,): whether the second frame has that factor on the edge of its range."""
    labels: Labels | None = None


class Differences:
    def __init__(self, task: Task, slots: Slots, randomization: Randomization) -> None:
        self._task, self.randomization = task, randomization
        self.causes = [STATE, *(name for name in randomization.widths if name not in task.unseen_factors)]
        self.changed_by = np.array([slots.moved_by(name) for name in self.causes])
        """(causes, slots)."""

    def apply(self, scenes: Scenes, cause: np.ndarray, rng: np.random.Generator) -> tuple[Scenes, np.ndarray]:
        """The partners, and which have their factor on its boundary. A cause of -1 changes nothing."""
        randomization, changed = self.randomization, {name: values.copy() for name, values in scenes.items()}
        on_boundary = (rng.random(len(cause)) < randomization.settings.boundary_share) & (cause > 0)
        for index in np.unique(cause[cause >= 0]):
            name, chosen = self.causes[index], cause == index
            inside, edge = chosen & ~on_boundary, chosen & on_boundary
            if name == STATE:
                changed[name][inside] = self._task.draw_anywhere(rng, inside.sum())
            else:
                changed[name][inside] = randomization.draw(name, rng, inside.sum())
                changed[name][edge] = randomization.draw_on_boundary(name, rng, edge.sum())
            if name == CLUTTER:
                changed[PATTERN][chosen] = rng.random(changed[PATTERN][chosen].shape)
        return changed, on_boundary
