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
from acci_train.sac.frames import FilmingEyes, FrameEyes, learn_jointly, replayed_pairs
from acci_train.sac.misreadings import Misreadings
from acci_train.sac.scores import EpisodeScores
from acci_train.stages import Progress, Stage
from acci_train.tasks import Task
from acci_train.vae.differences import Pairs
from acci_train.vae.learner import Lesson, sum_up
from acci_train.vae.slots import Slots
from acci_train.vision import Vision

Scalars = dict[str, dict[str, float]]
"""By group, then by name."""
Work = tuple[list[Finished], dict[str, float], list[Lesson]]
"""The episodes that ended, SAC's last losses, and the VAE's updates."""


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
        self.progress, self.slots = Progress(recipe.schedule), Slots(task, recipe)
        self.randomization = Randomization(task, recipe.randomization)
        self.episode_scores = EpisodeScores(recipe.randomization)
        has_blind = recipe.sees_pixels and recipe.collection.blind_robots
        self._misreadings = Misreadings(self.slots, recipe.collection) if has_blind else None

        def recruit(eyes: Eyes) -> Agent:
            fleet = Fleet(task, self.slots, self.randomization, recipe.collection, eyes, device, rng)
            return Agent(fleet, recipe.sac, rng)

        self.agent = recruit(self.open_eyes(self._misreadings))
        self._scout = (
            recruit(FilmingEyes(self.vision, recipe)) if recipe.schedule.scouting_iterations else None
        )
        if recipe.sac.trains_encoder:
            self.agent.sac.share_gradients(self.vision.vae.encoder)

    @cached_property
    def vision(self) -> Vision:
        """Made on first use, so that a recipe that reads the true state needs no renderer."""
        rng = np.random.default_rng([self.seed, 0, 4])
        return Vision(self.task, self.slots, self.randomization, self.recipe.vae, self.device, rng)

    def open_eyes(self, misreadings: Misreadings | None = None) -> Eyes:
        if self.recipe.learns_jointly:
            return FrameEyes(self.vision, self.recipe)
        return LatentEyes(self.vision, self.recipe, misreadings) if self.recipe.sees_pixels else Eyes()

    def iterate(self, cores: int | None = None) -> Iterator[Report]:
        """Run the remaining iterations, on all cores or that many. Between two, the trainer can be saved."""
        progress = self.progress
        with hardware.share_cores(cores, side_by_side=not self.recipe.learns_jointly) as other_cores:
            while progress.share < 1:
                started, stage = time.monotonic(), progress.stage
                # Seeded by iteration, so that neither timing nor a restart changes a run.
                rng = np.random.default_rng([self.seed, progress.iteration, 1])
                episodes, sac_terms, lessons = self._collect_and_update(other_cores, rng)
                progress.iteration += 1
                scalars = {"sac": sac_terms} | self._adjust_randomization(episodes, lessons)
                progress.seconds += time.monotonic() - started
                yield self._report(stage, episodes, scalars)

    def parts(self) -> dict[str, Any]:
        """Everything that changes as training runs, each with `state_dict` and `load_state_dict`."""
        parts = {name: getattr(self, name) for name in ("progress", "randomization", "episode_scores")}
        if self._misreadings:
            parts["misreadings"] = self._misreadings
        if self._scout:
            parts |= {f"scout_{name}": part for name, part in self._scout.parts().items()}
        return parts | self.agent.parts() | (self.vision.parts() if self.recipe.sees_pixels else {})

    def spare_rng(self) -> np.random.Generator:
        """A stream that training does not draw from."""
        return np.random.default_rng([self.seed, 0, 3])

    def _collect_and_update(self, other_cores: Executor, rng: np.random.Generator) -> Work:
        progress, frozen, eyes = self.progress, self.recipe.schedule.freeze_vae, self.agent.fleet.eyes
        if self._scout and progress.stage == Stage.SCOUTING:
            return [], self._act(self._scout, rng)[1], []
        eyes.refresh()
        if not self.recipe.sees_pixels or (frozen and progress.stage == Stage.ACTING):
            return self._act(self.agent, rng)
        done = progress.done(Stage.WARM_UP, Stage.WARM_UP if frozen else Stage.ACTING)
        progress.cool(self.vision.vae.optimizers, done)
        if isinstance(eyes, FrameEyes):
            progress.cool(self.agent.sac.optimizers, done)
            episodes = self.agent.collect(done, rng)
            return episodes, *learn_jointly(self.agent, eyes, self.vision, rng)
        return self._side_by_side(other_cores, rng)

    def _act(self, agent: Agent, rng: np.random.Generator) -> Work:
        done = self.progress.done(self.progress.stage, self.progress.stage)
        self.progress.cool(agent.sac.optimizers, done)
        return agent.collect(done, rng), agent.learn(rng), []

    def _side_by_side(self, other_cores: Executor, rng: np.random.Generator) -> Work:
        """The VAE learns on the other cores. This one paints its batches, then runs the robots and SAC."""
        vision, acting = self.vision, self.progress.stage == Stage.ACTING
        with hardware.Conveyor() as conveyor:
            lessons = other_cores.submit(vision.vae.learn, conveyor, vision.capacity, *rng.spawn(1))
            for batch in self._scouted_batches(self._scout, rng) if self._scout else vision.batches(rng):
                conveyor.put(batch)
        episodes, sac_terms, _ = self._act(self.agent, rng) if acting else ([], {}, [])
        if not self._scout:
            vision.render_pairs(self.agent.fleet.physics.qpos if acting else None, rng)
        return episodes, sac_terms, lessons.result()

    def _scouted_batches(self, scout: Agent, rng: np.random.Generator) -> Iterator[Pairs]:
        shape = self.recipe.vae.updates, self.recipe.vae.pairs
        for places in scout.buffer.sample(shape[0] * shape[1], 0, 1, rng).now.reshape(shape):
            yield replayed_pairs(scout.buffer, places, self.recipe.vae)

    def _adjust_randomization(self, episodes: list[Finished], lessons: list[Lesson]) -> Scalars:
        scalars = {"score": self.episode_scores.judge(episodes)}
        if lessons:
            terms, evidence = sum_up(lessons)
            scalars["vae"] = terms | {"capacity": self.vision.capacity}
            if self.progress.iteration % self.recipe.randomization.every == 0:
                scalars["score"] |= self.vision.scores.judge(evidence)
        self.randomization.update(scalars["score"])
        return scalars

    def _report(self, stage: Stage, episodes: list[Finished], groups: Scalars) -> Report:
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
        doing = ("gathering frames", "learning to see", "full range" if full else "widening")[stage]
        return Report(doing, [episode.total for episode in episodes if episode.is_test], scalars)
