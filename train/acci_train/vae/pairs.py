"""Matched pairs: two frames that differ in the state alone, or in one factor alone."""

from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from acci_train.hardware import upload
from acci_train.randomization import Randomization
from acci_train.sim.layers import LayerRenderer
from acci_train.sim.painter import Painter
from acci_train.sim.scenes import LAMP, PATTERN, SHAPE, STATE, TURN, Scenes, join, put, take
from acci_train.tasks import Task
from acci_train.tasks.factors import CLUTTER
from acci_train.vae.finder import filled_cells
from acci_train.vae.slots import Slots

# The share of pairs that differ in state or viewpoint, and of those, in state.
MOVED_SHARE, STATE_SHARE = 0.6, 0.6
# The share of single frames that have no robot, so that trust learns what other scenes look like.
EMPTIED_SHARE = 0.06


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
    """A batch. Tensors hold every pair's first frame, then every second one, then the single frames."""

    frames: Tensor
    labels: Labels
    cause: np.ndarray
    """(pairs,): what differs, as an index into `PairSource.causes`."""
    on_boundary: np.ndarray
    """(pairs,): whether the second frame has that factor on the edge of its range."""


class PairSource:
    """Renders scenes ahead of time with one moved partner each, and paints them afresh for every batch."""

    def __init__(
        self,
        task: Task,
        slots: Slots,
        randomization: Randomization,
        renderer: LayerRenderer,
        painter: Painter,
        keep: int,
    ) -> None:
        self._task, self._slots, self._randomization = task, slots, randomization
        self._renderer, self._painter, self._keep = renderer, painter, keep
        self.causes = [STATE, *(name for name in randomization.widths if name not in task.unseen_factors)]
        self._drawn = drawn = (STATE, *task.geometry_factors, TURN, LAMP, SHAPE)
        """What a render fixes. The rest is painted."""
        self._moving = [index for index, name in enumerate(self.causes) if name in drawn]
        self._painted = [index for index, name in enumerate(self.causes) if name not in drawn]
        # Row i is a scene, and row keep + i its partner.
        self._geometry: Scenes = {}
        self._cause, self._on_boundary = np.zeros(keep, int), np.zeros(keep, bool)
        self._added = 0

    def render(self, qpos: np.ndarray, rng: np.random.Generator) -> None:
        """Add scenes in these poses, in place of the oldest."""
        count = len(qpos)
        first = self._randomization.draw_scenes(rng, qpos)
        cause = np.where(rng.random(count) < STATE_SHARE, 0, rng.choice(self._moving[1:] or [0], count))
        second, on_boundary = self._change(first, cause, rng)
        rows = (self._added + np.arange(count)) % self._keep
        self._cause[rows], self._on_boundary[rows] = cause, on_boundary
        self._added += count
        scenes = join(first, second)
        self._store(np.r_[rows, rows + self._keep], {name: scenes[name] for name in self._drawn})

    def draw(self, count: int, singles: int, rng: np.random.Generator) -> Pairs:
        rows = rng.integers(min(self._added, self._keep), size=count + singles)
        drawn = self._randomization.draw_scenes(rng, self._geometry[STATE][rows])
        first, alone, rows, lone_rows = (
            take(drawn, np.s_[:count]),
            take(drawn, np.s_[count:]),
            *np.split(rows, [count]),
        )
        moved = rng.random(count) < (MOVED_SHARE if self._painted else 1)
        cause = np.where(moved, -1, rng.choice(self._painted or [-1], count))
        second, on_boundary = self._change(first, cause, rng)
        cause = np.where(moved, self._cause[rows], cause)
        on_boundary = np.where(moved, self._on_boundary[rows], on_boundary)

        rows = np.r_[rows, rows + self._keep * moved, lone_rows + self._keep * rng.integers(2, size=singles)]
        scenes = join(join(first, second), alone) | take(self._geometry, rows)
        device = self._stored[0].device
        shown = upload(np.r_[np.ones(2 * count, bool), rng.random(singles) >= EMPTIED_SHARE], device)
        layers, ends, fill = (stored.index_select(0, upload(rows, device)) for stored in self._stored)
        frames, lit = self._painter(layers.mul_(shown.view(-1, 1, 1, 1)), scenes, rng)
        labels = Labels(self._slots.truth(scenes, lit), ends, fill * shown.view(-1, 1, 1, 1), shown.float())
        return Pairs(frames, labels, cause, on_boundary)

    def state_dict(self) -> dict[str, Any]:
        return {
            "geometry": self._geometry,
            "cause": self._cause,
            "on_boundary": self._on_boundary,
            "added": self._added,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._cause, self._on_boundary, self._added = state["cause"], state["on_boundary"], state["added"]
        if not self._added:
            return
        filled = np.arange(min(self._added, self._keep))
        for rows in np.array_split(np.r_[filled, filled + self._keep], 1 + len(filled) // 128):
            self._store(rows, take(state["geometry"], rows))

    def _change(
        self, scenes: Scenes, cause: np.ndarray, rng: np.random.Generator
    ) -> tuple[Scenes, np.ndarray]:
        """GenerateDifference of Algorithm 3, with boundary sampling. A cause of -1 changes nothing."""
        randomization, changed = self._randomization, {name: values.copy() for name, values in scenes.items()}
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

    def _store(self, rows: np.ndarray, geometry: Scenes) -> None:
        layers, ends = self._renderer(geometry)
        rendered = layers, ends, filled_cells(layers)
        if not self._geometry:
            size = 2 * self._keep
            self._geometry = {name: np.zeros((size, values.shape[1])) for name, values in geometry.items()}
            self._stored = [values.new_empty(size, *values.shape[1:]) for values in rendered]
        put(self._geometry, rows, geometry)
        for stored, values in zip(self._stored, rendered):
            stored[upload(rows, stored.device)] = values
