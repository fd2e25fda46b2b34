"""Turns rendered layers into camera frames: colours, backdrop, light and sensor."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from acci_train.hardware import upload
from acci_train.sim.clutter import Clutter
from acci_train.sim.distractor import draw_distractors
from acci_train.sim.scenes import COMPRESSION, PATTERN, Scenes, take
from acci_train.sim.sensor import Sensor
from acci_train.tasks import Task
from acci_train.tasks.factors import CLUTTER, MOTION, MOTION_AREA

CLOCK = "clock"
"""A scene's seconds into its episode, where it belongs to one."""
COMPRESSED_SHARE = 0.4
# The rounding step of the coarsest JPEG, which comes with a blur of one pixel.
COMPRESSION_STEP = 0.09


class Painter:
    def __init__(self, task: Task, rng: np.random.Generator, device: torch.device) -> None:
        self._task, self._device = task, device
        self._colors = [part.color_factor for part in task.parts]
        (self._clutter_rng,) = rng.spawn(1)
        self._sensor = Sensor(task.camera.width, rng, device)

    @cached_property
    def _clutter(self) -> Clutter:
        """Drawn on first use, as it takes seconds."""
        return Clutter(self._task, self._clutter_rng, self._device)

    def __call__(
        self, layers: Tensor, scenes: Scenes, rng: np.random.Generator
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Frames (n, 3, side, side) from 0 to 1, and the mean colour as lit of each part and the backdrop."""
        count, parts = len(layers), len(self._colors)
        light = scenes["light"]
        weights = layers.flatten(2).float().mul_(1 / 255)

        backdrop = self._backdrop(scenes)
        wall = backdrop.mean(-1)
        self._add_movers(backdrop, scenes)

        paints = np.stack([*(scenes[name] for name in self._colors), np.ones((count, 3))], -1)
        frames = self._tensor(light[..., None] * paints) @ weights[:, :-1]
        frames.addcmul_(backdrop, 1 - weights[:, -1:]).clamp_(max=1)
        frames = frames.view(count, 3, *layers.shape[2:])

        # All parts share a lamp, so the robot's mean shading stands for each part's.
        totals = weights.sum(-1)
        area = totals[:, -1:] + 1e-6
        shading, gloss = totals[:, :parts].sum(1, keepdim=True) / area, totals[:, parts, None] / area
        lit = {
            name: (self._tensor(light) * (self._tensor(scenes[name]) * shading + gloss)).clamp(max=1)
            for name in self._colors
        }
        return self._expose(frames, scenes, rng), lit | {"backdrop": wall}

    def _backdrop(self, scenes: Scenes) -> Tensor:
        """(n, 3, pixels), as lit."""
        light, pixels = scenes["light"], self._task.camera.width**2
        backdrop = self._tensor(light * scenes["backdrop"])[..., None].repeat(1, 1, pixels)
        if len(busy := np.flatnonzero(scenes[CLUTTER])):
            clutter = self._clutter(scenes[PATTERN][busy]).flatten(2) * self._tensor(light[busy, None])
            rows = self._tensor(busy)
            backdrop[rows] = backdrop[rows].lerp_(clutter, self._tensor(scenes[CLUTTER][busy, None]))
        return backdrop.clamp_(max=1)

    def _add_movers(self, backdrop: Tensor, scenes: Scenes) -> None:
        if len(moving := np.flatnonzero(scenes.get(MOTION, 0))):
            scenes, rows = take(scenes, moving), self._tensor(moving)
            seconds, area = scenes.get(CLOCK, np.zeros((len(moving), 1))), MOTION_AREA * scenes[MOTION]
            colors, cover = draw_distractors(
                area, scenes[PATTERN], seconds, self._task.camera.width, self._device
            )
            lit = (colors * self._tensor(scenes["light"][:, None])).clamp(max=1)
            backdrop[rows] = backdrop[rows].lerp_(lit, cover)

    def _expose(self, frames: Tensor, scenes: Scenes, rng: np.random.Generator) -> Tensor:
        blur, noise = scenes["sensor.blur"][:, 0], scenes["sensor.noise"][:, 0]
        if blur.any():
            frames = self._sensor.blur(frames, self._tensor(blur))
        # Noise is stated at twice the training resolution, and averaging four pixels halves it.
        if noise.any():
            frames = self._sensor.add_noise(frames, self._tensor(noise / 2 / 255), rng)
        chance, strength = scenes[COMPRESSION].T
        if len(rows := np.flatnonzero((chance < COMPRESSED_SHARE) & (blur > 0))):
            step = COMPRESSION_STEP * blur[rows] * (0.2 + 0.8 * strength[rows])
            compressed = self._tensor(rows)
            frames[compressed] = self._sensor.compress(frames[compressed], self._tensor(step))
        return frames.clamp_(0, 1)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return upload(values, self._device)
