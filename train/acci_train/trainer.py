"""SAC-ACCI: Algorithm 3 of the thesis. docs/method.md lists each departure from it."""

import copy
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from acci_deploy.errors import UserError
from acci_train import hardware
from acci_train.randomization import Randomization
from acci_train.recipes import Recipe
from acci_train.sac.buffer import ReplayBuffer
from acci_train.sac.fleet import Finished, Fleet
from acci_train.sac.learner import Sac
from acci_train.sac.scores import EpisodeScores
from acci_train.sim.layers import LayerRenderer
from acci_train.sim.painter import Painter
from acci_train.sim.scenes import Scenes
from acci_train.tasks import Task
from acci_train.vae.learner import VaeLearner
from acci_train.vae.pairs import PairSource
from acci_train.vae.scores import PairScores
from acci_train.vae.slots import Slots

# Learning rates fall to zero over this last share of the run, so the last networks are the ones exported.
COOLING_SHARE = 0.6


@dataclass(frozen=True)
class Report:
    """What one iteration did."""

    stage: str
    returns: list[float]
    """Of the test episodes that ended."""
    scalars: dict[str, float]


class Trainer:
    def __init__(self, task: Task, recipe: Recipe, seed: int, device: torch.device) -> None:
        self.task, self.recipe, self.seed, self.iteration = task, recipe, seed, 0
        torch.manual_seed(seed)
        rng = np.random.default_rng(seed)
        self.slots = slots = Slots(task)
        self.randomization = randomization = Randomization(task, recipe.randomization)
        self.renderer, self.painter = LayerRenderer(task, device), Painter(task, rng, device)

        keep = recipe.vae.kept_scenes
        self.pairs = PairSource(task, slots, randomization, self.renderer, self.painter, keep)
        self.vae = VaeLearner(task, slots, self.pairs.causes, recipe.vae, device)
        self.vae.encoder.use_bfloat16 = hardware.has_bfloat16(device)
        _, ends = self.renderer(randomization.draw_scenes(rng, task.draw_anywhere(rng, 256)))
        self.vae.encoder.fit_scales(ends)
        # The robots look through a copy, so that the VAE can learn on another core while they do.
        self._eyes = copy.deepcopy(self.vae.encoder).requires_grad_(False)

        self.fleet = Fleet(task, slots, randomization, recipe.collection, rng)
        steps = recipe.schedule.iterations * recipe.collection.steps
        self.buffer = ReplayBuffer(steps, self.fleet.count, *self.fleet.sizes).to(device)
        self.sac = Sac(*self.fleet.sizes, recipe.sac, device)

        self.pair_scores = PairScores(slots, self.pairs.causes, recipe.randomization)
        self.episode_scores = EpisodeScores(recipe.randomization)

    @property
    def length(self) -> int:
        return self.recipe.schedule.warmup_iterations + self.recipe.schedule.iterations

    @property
    def capacity(self) -> float:
        """UpdateCapacity: the nats that the latent should carry at the present ranges."""
        return self.recipe.vae.base_capacity * len(self.slots) + self.randomization.entropy_gain()

    def iterate(self) -> Iterator[Report]:
        """Run the remaining iterations. Between two, the trainer can be saved."""
        threads = hardware.spare_cores()
        with ThreadPoolExecutor(1, initializer=hardware.use_threads, initargs=(threads,)) as other_core:
            while self.iteration < self.length:
                # Seeded by iteration and thread, so that neither timing nor a restart changes a run.
                rng = np.random.default_rng([self.seed, self.iteration, 1])
                vae_rng = np.random.default_rng([self.seed, self.iteration, 2])
                warming_up = self.iteration < self.recipe.schedule.warmup_iterations
                self._cool_down()
                self._render_pairs(warming_up, rng)
                self._eyes.load_state_dict(self.vae.encoder.state_dict())

                vae_update = other_core.submit(self.vae.learn, self.pairs, self.capacity, vae_rng)
                episodes, sac_terms = ([], {}) if warming_up else self._act_and_learn(rng)
                vae_terms, evidence = vae_update.result()

                scores = self.pair_scores.judge(*evidence) | self.episode_scores.judge(episodes)
                self.randomization.update(scores)
                self.iteration += 1
                yield self._report(warming_up, episodes, vae=vae_terms, sac=sac_terms, score=scores)

    def parts(self) -> dict[str, Any]:
        """Everything that changes as training runs, each with `state_dict` and `load_state_dict`."""
        names = ("randomization", "pairs", "vae", "fleet", "buffer", "sac", "pair_scores", "episode_scores")
        optimizers = {f"optimizer{index}": optimizer for index, optimizer in enumerate(self._optimizers())}
        return {name: getattr(self, name) for name in names} | optimizers

    def spare_rng(self) -> np.random.Generator:
        """A stream that training does not draw from."""
        return np.random.default_rng([self.seed, 0, 3])

    def fresh_frames(self, count: int, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
        """Frames from the present ranges, and their true scaled slots."""
        scenes = self.randomization.draw_scenes(rng, self.task.draw_anywhere(rng, count))
        frames, lit = self.painter(self.renderer(scenes)[0], scenes, rng)
        return frames, self.slots.truth(scenes, lit)

    def _act_and_learn(self, rng: np.random.Generator) -> tuple[list[Finished], dict[str, float]]:
        def perceive(scenes: Scenes) -> np.ndarray:
            frames, _ = self.painter(self.renderer(scenes)[0], scenes, rng)
            return self._eyes(frames).posterior.mean[:, self.slots.pose].cpu().numpy()

        episodes = self.fleet.collect(perceive, self.sac.actor, self.buffer, rng)
        return episodes, self.sac.learn(self.buffer, rng)

    def _render_pairs(self, warming_up: bool, rng: np.random.Generator) -> None:
        """Mostly poses from anywhere, and some that the robots are in, where precision counts most."""
        qpos = self.task.draw_anywhere(rng, self.recipe.vae.fresh_scenes)
        if not warming_up:
            visited = self.fleet.physics.qpos[: len(qpos) // 4]
            qpos[: len(visited)] = visited
        self.pairs.render(qpos, rng)

    def _optimizers(self) -> list[torch.optim.Optimizer]:
        return [*self.vae.optimizers, *self.sac.optimizers]

    def _cool_down(self) -> None:
        share = min(1, (1 - self.iteration / self.length) / COOLING_SHARE)
        for optimizer in self._optimizers():
            optimizer.param_groups[0]["lr"] = share * optimizer.defaults["lr"]

    def _report(self, warming_up: bool, episodes: list[Finished], **groups: dict[str, float]) -> Report:
        widths = self.randomization.widths
        groups |= {"range": widths, "vae": groups["vae"] | {"capacity": self.capacity}}
        scalars = {
            f"{group}/{name}": value for group, values in groups.items() for name, value in values.items()
        }
        if broken := [name for name, value in scalars.items() if not np.isfinite(value)]:
            raise UserError(
                f"Training diverged in iteration {self.iteration}: {', '.join(broken)} stopped being finite. "
                "Lower that learner's learning_rate, or check that the model's physics is stable."
            )
        full = all(width == 1 for width in widths.values())
        stage = "learning to see" if warming_up else "full range" if full else "widening"
        return Report(stage, [episode.total for episode in episodes if episode.is_test], scalars)
