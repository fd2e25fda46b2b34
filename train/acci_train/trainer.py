"""SAC-ACCI: Algorithm 3 of the thesis. docs/method.md lists each departure from it."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch

from acci_deploy.errors import UserError
from acci_train import hardware
from acci_train.randomization import Randomization
from acci_train.recipes import Recipe
from acci_train.sac.agent import Agent
from acci_train.sac.eyes import Eyes, LatentEyes
from acci_train.sac.fleet import Finished, Fleet
from acci_train.sac.misreadings import Misreadings
from acci_train.sac.scores import EpisodeScores
from acci_train.stages import Progress
from acci_train.tasks import Task
from acci_train.vae.slots import Slots
from acci_train.vision import Vision

Scalars = dict[str, dict[str, float]]
"""By group, then by name."""


@dataclass(frozen=True)
class Report:
    """What one iteration did."""

    stage: str
    returns: list[float]
    """Of the test episodes that ended."""
    scalars: dict[str, float]


class Trainer:
    def __init__(self, task: Task, recipe: Recipe, seed: int, device: torch.device) -> None:
        self.task, self.recipe, self.seed, self.device = task, recipe, seed, device
        torch.manual_seed(seed)
        rng = np.random.default_rng(seed)
        self.progress, self.slots = Progress(recipe.schedule), Slots(task)
        self.randomization = Randomization(task, recipe.randomization)
        self.episode_scores = EpisodeScores(recipe.randomization)
        has_blind = recipe.sees_pixels and recipe.collection.blind_robots
        self._misreadings = Misreadings(self.slots, recipe.collection) if has_blind else None
        eyes = self.open_eyes(self._misreadings)
        fleet = Fleet(task, self.slots, self.randomization, recipe.collection, eyes, device, rng)
        self.agent = Agent(fleet, recipe.sac, rng)

    @cached_property
    def vision(self) -> Vision:
        """Made on first use, which a recipe that reads the true state never makes of it."""
        rng = np.random.default_rng([self.seed, 0, 4])
        return Vision(self.task, self.slots, self.randomization, self.recipe.vae, self.device, rng)

    def open_eyes(self, misreadings: Misreadings | None = None) -> Eyes:
        return LatentEyes(self.vision, self.recipe, misreadings) if self.recipe.sees_pixels else Eyes()

    def iterate(self, cores: int | None = None) -> Iterator[Report]:
        """Run the remaining iterations, on all cores or that many. Between two, the trainer can be saved."""
        progress = self.progress
        with hardware.other_cores(cores) as other_cores:
            while progress.share < 1:
                started, warming_up = time.monotonic(), progress.warming_up
                # Seeded by iteration, so that neither timing nor a restart changes a run.
                rng = np.random.default_rng([self.seed, progress.iteration, 1])
                if self.recipe.sees_pixels:
                    episodes, scalars = self._see_and_act(other_cores, rng)
                else:
                    episodes, scalars = self._act(rng)
                scalars["score"] = scalars.get("score", {}) | self.episode_scores.judge(episodes)
                self.randomization.update(scalars["score"])
                progress.iteration += 1
                progress.seconds += time.monotonic() - started
                yield self._report(warming_up, episodes, scalars)

    def parts(self) -> dict[str, Any]:
        """Everything that changes as training runs, each with `state_dict` and `load_state_dict`."""
        parts = {name: getattr(self, name) for name in ("progress", "randomization", "episode_scores")}
        parts |= {"misreadings": self._misreadings} if self._misreadings else {}
        return parts | self.agent.parts() | (self.vision.parts() if self.recipe.sees_pixels else {})

    def spare_rng(self) -> np.random.Generator:
        """A stream that training does not draw from."""
        return np.random.default_rng([self.seed, 0, 3])

    def _act(self, rng: np.random.Generator) -> tuple[list[Finished], Scalars]:
        if self.progress.warming_up:
            return [], {}
        self.progress.cool(self.agent.sac.optimizers, self.progress.acting_from, 1)
        episodes = self.agent.collect(rng)
        return episodes, {"sac": self.agent.learn(rng)}

    def _see_and_act(self, other_cores: Executor, rng: np.random.Generator) -> tuple[list[Finished], Scalars]:
        """The VAE learns on the other cores. This one paints its batches, then runs the robots and SAC."""
        vision, settings, fleet = self.vision, self.recipe.vae, self.agent.fleet
        self.progress.cool(vision.vae.optimizers, 0, 1)
        fleet.eyes.refresh()
        if not self.progress.iteration:
            vision.render_pairs(fleet.physics.qpos[:0], rng)
        with hardware.Conveyor() as batches:
            vae_update = other_cores.submit(vision.vae.learn, batches, vision.capacity, *rng.spawn(1))
            for _ in range(settings.updates):
                batches.put(vision.pairs.draw(settings.pairs, settings.singles, rng))
        episodes, scalars = self._act(rng)
        vision.render_pairs(fleet.physics.qpos[: 0 if self.progress.warming_up else None], rng)
        terms, evidence = vae_update.result()
        return episodes, scalars | {"vae": terms, "score": vision.scores.judge(*evidence)}

    def _report(self, warming_up: bool, episodes: list[Finished], groups: Scalars) -> Report:
        widths = groups["range"] = self.randomization.widths
        groups["time"] = {"seconds": self.progress.seconds, "frames": self.agent.buffer.added}
        scalars = {
            f"{group}/{name}": value for group, values in groups.items() for name, value in values.items()
        }
        if broken := [name for name, value in scalars.items() if not np.isfinite(value)]:
            raise UserError(
                f"Training diverged in iteration {self.progress.iteration}: {', '.join(broken)} stopped "
                "being finite. Lower that learner's learning_rate, or check that the physics is stable."
            )
        full = all(width == 1 for width in widths.values())
        stage = "learning to see" if warming_up else "full range" if full else "widening"
        return Report(stage, [episode.total for episode in episodes if episode.is_test], scalars)
