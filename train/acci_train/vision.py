"""The half of SAC-ACCI that learns to see: the simulated camera, the matched pairs and the VAE."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from acci_train import hardware
from acci_train.randomization import Randomization
from acci_train.recipes.settings import VaeSettings
from acci_train.sim.layers import LayerRenderer
from acci_train.sim.painter import Painter
from acci_train.sim.scenes import Scenes
from acci_train.tasks import Task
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
        self.pairs = PairSource(task, slots, randomization, self.renderer, self.painter, settings.kept_scenes)
        self.vae = VaeLearner(task, slots, self.pairs.causes, settings, device)
        self.vae.encoder.use_bfloat16 = hardware.has_bfloat16(device)
        _, ends = self.renderer(randomization.draw_scenes(rng, task.draw_anywhere(rng, 256)))
        self.vae.encoder.fit_scales(ends)
        self.scores = PairScores(slots, self.pairs.causes, randomization.settings)

    @property
    def capacity(self) -> float:
        """UpdateCapacity: the nats that the latent should carry at the present ranges."""
        return self._settings.base_capacity * len(self.slots) + self._randomization.entropy_gain()

    def photograph(self, scenes: Scenes, rng: np.random.Generator) -> tuple[Tensor, dict[str, Tensor]]:
        """Frames (n, 3, side, side) from 0 to 1, and the mean colour as lit of each part and the backdrop."""
        return self.painter(self.renderer(scenes)[0], scenes, rng)

    def fresh_frames(self, count: int, rng: np.random.Generator) -> Tensor:
        """Of any pose, from the present ranges."""
        scenes = self._randomization.draw_scenes(rng, self.task.draw_anywhere(rng, count))
        return self.photograph(scenes, rng)[0]

    def render_pairs(self, visited: np.ndarray, rng: np.random.Generator) -> None:
        """Mostly poses from anywhere, and some that robots have `visited`, where precision counts most."""
        qpos = self.task.draw_anywhere(rng, self._settings.fresh_scenes)
        visited = visited[: len(qpos) // 4]
        qpos[: len(visited)] = visited
        self.pairs.render(qpos, rng)

    def parts(self) -> dict[str, Any]:
        optimizers = {f"vae_optimizer{index}": each for index, each in enumerate(self.vae.optimizers)}
        return {"vae": self.vae, "pairs": self.pairs, "pair_scores": self.scores} | optimizers
