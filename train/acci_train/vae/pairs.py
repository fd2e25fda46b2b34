"""Matched pairs: two frames that differ in the state alone, or in one factor alone."""

from typing import Any

import numpy as np

from acci_train.hardware import upload
from acci_train.recipes.settings import VaeSettings
from acci_train.sim.layers import LayerRenderer
from acci_train.sim.painter import Painter
from acci_train.sim.scenes import LAMP, SHAPE, STATE, TURN, Scenes, join, put, take
from acci_train.tasks import Task
from acci_train.vae.differences import Differences, Labels, Pairs
from acci_train.vae.finder import filled_cells
from acci_train.vae.slots import Slots

# Of the pairs that differ in state or viewpoint, the share that differ in state.
STATE_SHARE = 0.6
# The share of single frames that have no robot, so that trust learns what other scenes look like.
EMPTIED_SHARE = 0.06


class PairSource:
    """Renders scenes ahead of time with one moved partner each, and paints them afresh for every batch."""

    def __init__(
        self,
        task: Task,
        slots: Slots,
        differences: Differences,
        renderer: LayerRenderer,
        painter: Painter,
        settings: VaeSettings,
    ) -> None:
        self._slots, self._differences, self._randomization = slots, differences, differences.randomization
        self._renderer, self._painter, self._moved_share = renderer, painter, settings.moved_share
        self._keep = keep = settings.kept_scenes
        self._drawn = drawn = (STATE, *task.geometry_factors, TURN, LAMP, SHAPE)
        """What a render fixes. The rest is painted."""
        self._moving = [index for index, name in enumerate(differences.causes) if name in drawn]
        self._painted = [index for index, name in enumerate(differences.causes) if name not in drawn]
        # Row i is a scene, and row keep + i its partner.
        self._geometry: Scenes = {}
        self._cause, self._on_boundary = np.zeros(keep, int), np.zeros(keep, bool)
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, self._keep)

    def render(self, qpos: np.ndarray, rng: np.random.Generator) -> None:
        """Add scenes in these poses, in place of the oldest."""
        count = len(qpos)
        first = self._randomization.draw_scenes(rng, qpos)
        cause = np.where(rng.random(count) < STATE_SHARE, 0, rng.choice(self._moving[1:] or [0], count))
        second, on_boundary = self._differences.apply(first, cause, rng)
        rows = (self._added + np.arange(count)) % self._keep
        self._cause[rows], self._on_boundary[rows] = cause, on_boundary
        self._added += count
        scenes = join(first, second)
        self._store(np.r_[rows, rows + self._keep], {name: scenes[name] for name in self._drawn})

    def draw(self, count: int, singles: int, rng: np.random.Generator) -> Pairs:
        rows = rng.integers(len(self), size=count + singles)
        drawn = self._randomization.draw_scenes(rng, self._geometry[STATE][rows])
        first, alone = take(drawn, np.s_[:count]), take(drawn, np.s_[count:])
        rows, lone_rows = np.split(rows, [count])
        moved = rng.random(count) < (self._moved_share if self._painted else 1)
        cause = np.where(moved, -1, rng.choice(self._painted or [-1], count))
        second, on_boundary = self._differences.apply(first, cause, rng)
        cause = np.where(moved, self._cause[rows], cause)
        on_boundary = np.where(moved, self._on_boundary[rows], on_boundary)

        rows = np.r_[rows, rows + self._keep * moved, lone_rows + self._keep * rng.integers(2, size=singles)]
        scenes = join(join(first, second), alone) | take(self._geometry, rows)
        device = self._stored[0].device
        emptied = (rng.random(singles) < EMPTIED_SHARE) & self._slots.anchored
        shown = upload(np.r_[np.ones(2 * count, bool), ~emptied], device)
        layers, ends, fill = (stored.index_select(0, upload(rows, device)) for stored in self._stored)
        frames, lit = self._painter(layers.mul_(shown.view(-1, 1, 1, 1)), scenes, rng)
        changed = upload(self._differences.changed_by[cause], device)
        pairs = Pairs(frames, changed, upload(cause, device), upload(on_boundary, device))
        if not self._slots.anchored:
            return pairs
        truth, fill = self._slots.truth(scenes, lit), fill * shown.view(-1, 1, 1, 1)
        return pairs._replace(labels=Labels(truth, ends, fill, shown.float()))

    def state_dict(self) -> dict[str, Any]:
        return {
            "geometry": self._geometry,
            "cause": self._cause,
            "on_boundary": self._on_boundary,
            "added": self._added,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._cause, self._on_boundary, self._added = state["cause"], state["on_boundary"], state["added"]
        for start in range(0, len(self), 128):
            firsts = np.arange(start, min(start + 128, len(self)))
            rows = np.r_[firsts, firsts + self._keep]
            self._store(rows, take(state["geometry"], rows))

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
