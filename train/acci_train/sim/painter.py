"""Turns rendered layers into camera frames: colours, backdrop, light and sensor."""

import numpy as np
import torch
from torch import Tensor

from acci_train.sim.clutter import Clutter
from acci_train.sim.scenes import COMPRESSION, PATTERN, Scenes
from acci_train.sim.sensor import Sensor
from acci_train.tasks import Task
from acci_train.tasks.factors import CLUTTER

COMPRESSED_SHARE = 0.4
# The rounding step of the coarsest JPEG, which comes with a blur of one pixel.
COMPRESSION_STEP = 0.09


class Painter:
    def __init__(self, task: Task, rng: np.random.Generator, device: torch.device) -> None:
        self._device = device
        self._colors = [part.color_factor for part in task.parts]
        self._clutter = Clutter(task, rng, device)
        self._sensor = Sensor(task.camera.width, rng, device)

    def __call__(
        self, layers: Tensor, scenes: Scenes, rng: np.random.Generator
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Frames (n, 3, side, side) from 0 to 1, and the mean colour as lit of each part and the backdrop."""
        count, parts = len(layers), len(self._colors)
        light = scenes["light"]
        weights = layers.flatten(2) / 255

        backdrop = self._tensor(light * scenes["backdrop"])[..., None].repeat(1, 1, weights.shape[-1])
        if len(busy := np.flatnonzero(scenes[CLUTTER])):
            clutter = self._clutter(scenes[PATTERN][busy]).flatten(2) * self._tensor(light[busy, None])
            backdrop[busy] = backdrop[busy].lerp(clutter, self._tensor(scenes[CLUTTER][busy, None]))
        backdrop.clamp_(max=1)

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
        return self._expose(frames, scenes, rng), lit | {"backdrop": backdrop.mean(-1)}

    def _expose(self, frames: Tensor, scenes: Scenes, rng: np.random.Generator) -> Tensor:
        blur, noise = scenes["sensor.blur"][:, 0], scenes["sensor.noise"][:, 0]
        frames = self._sensor.blur(frames, self._tensor(blur))
        # Noise is stated at twice the training resolution, and averaging four pixels halves it.
        frames = self._sensor.add_noise(frames, self._tensor(noise / 2 / 255), rng)
        chance, strength = scenes[COMPRESSION].T
        if len(rows := np.flatnonzero((chance < COMPRESSED_SHARE) & (blur > 0))):
            step = COMPRESSION_STEP * blur[rows] * (0.2 + 0.8 * strength[rows])
            frames[rows] = self._sensor.compress(frames[rows], self._tensor(step))
        return frames.clamp_(0, 1)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self._device)
