"""The half of SAC-ACCI that learns to see: the simulated camera, the matched pairs and the VAE."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from acci_train.randomization import Randomization
from acci_train.recipes.settings import VaeSettings
from acci_train.sim.layers import LayerRenderer
from acci_train.sim.painter import Painter
from acci_train.sim.scenes import Scenes
from acci_train.tasks import Task
from acci_train.vae.differences import Differences, Pairs
from acci_train.vae.encoder import Encoder
from acci_train.vae.learner import VaeLearner
from acci_train.vae.pairs import PairSource
from acci_train.vae.scores import PairScores
from acci_train.vae.slots import Slots


class Vision:
    def __init__(
        self,
        task: Task,
        slots: Slots,
        randomization: Randomization,
        settings: VaeSettings,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        self.task, self.slots, self._randomization, self._settings = task, slots, randomization, settings
        self.renderer, self.painter = LayerRenderer(task, device), Painter(task, rng, device)
        self.differences = differences = Differences(task, slots, randomization)
        self.pairs = PairSource(task, slots, differences, self.renderer, self.painter, settings)
        self.vae = VaeLearner(task, slots, settings, device)
        if isinstance(self.vae.encoder, Encoder):
            _, ends = self.renderer(randomization.draw_scenes(rng, task.draw_anywhere(rng, 256)))
            self.vae.encoder.fit_scales(ends)
        self.scores = PairScores(slots, differences.causes, randomization.settings)

    @property
    def capacity(self) -> float:
        """UpdateCapacity: the nats that the latent should carry at the present ranges."""
        return self._settings.base_capacity * self.slots.latents + self._randomization.entropy_gain()

    def photograph(self, scenes: Scenes, rng: np.random.Generator) -> tuple[Tensor, dict[str, Tensor]]:
        """Frames (n, 3, side, side) from 0 to 1, and the mean colour as lit of each part and the backdrop."""
        return self.painter(self.renderer(scenes)[0], scenes, rng)

    def fresh_frames(self, count: int, rng: np.random.Generator) -> Tensor:
        """Of any pose, from the present ranges."""
        scenes = self._randomization.draw_scenes(rng, self.task.draw_anywhere(rng, count))
        return self.photograph(scenes, rng)[0]

    def batches(self, rng: np.random.Generator) -> Iterator[Pairs]:
        """One iteration's, painted from the kept scenes."""
        if not len(self.pairs):
            self.render_pairs(None, rng)
        for _ in range(self._settings.updates):
            yield self.pairs.draw(self._settings.pairs, self._settings.singles, rng)

    def render_pairs(self, visited: np.ndarray | None, rng: np.random.Generator) -> None:
        """Mostly poses from anywhere, and some that robots have `visited`, where precision counts most."""
        qpos = self.task.draw_anywhere(rng, self._settings.fresh_scenes)
        if visited is not None:
            count = min(len(visited), len(qpos) // 4)
            qpos[:count] = visited[:count]
        self.pairs.render(qpos, rng)

    def parts(self) -> dict[str, Any]:
        optimizers = {f"vae_optimizer{index}": each for index, each in enumerate(self.vae.optimizers)}
        return {"vae": self.vae, "pairs": self.pairs, "pair_scores": self.scores} | optimizers
