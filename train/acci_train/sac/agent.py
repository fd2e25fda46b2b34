"""The half of SAC-ACCI that learns to act: the robots, their experience and SAC."""

from typing import Any

import numpy as np
import torch

from acci_train.recipes.settings import SacSettings
from acci_train.sac.buffer import ReplayBuffer
from acci_train.sac.fleet import Finished, Fleet
from acci_train.sac.learner import Sac


class Agent:
    def __init__(self, fleet: Fleet, settings: SacSettings, rng: np.random.Generator) -> None:
        self.fleet, self._exploring = fleet, np.s_[fleet.settings.test_robots :]
        _, record, observation = fleet.sense(rng)
        sizes = observation.shape[1:], record["state"].shape[1], record["last_action"].shape[1]
        self.sac = Sac(*sizes, settings, fleet.device)
        record |= self.sac.actor.decide(observation, torch.zeros_like(record["last_action"]))
        example = {name: rows[self._exploring] for name, rows in record.items()}
        self.buffer = ReplayBuffer(settings.kept_steps, example, fleet.eyes.history)

    @property
    def ready(self) -> bool:
        """Whether the first, random steps have been taken."""
        return self.buffer.added >= self.fleet.settings.random_steps

    def collect(self, done: float, rng: np.random.Generator) -> list[Finished]:
        """One iteration's steps. `done` is the share of its stage. Gives the episodes that ended."""
        finished, exploring = [], self._exploring
        guided = self.sac.settings.guided_share
        guidance = 1 - done / guided if done < guided else 0
        for _ in range(self.fleet.settings.steps):
            step = self.fleet.step(self.sac.actor, rng, not self.ready, guidance)
            record = {name: rows[exploring] for name, rows in step.record.items()}
            self.buffer.add(record, step.age[exploring], step.reward[exploring], step.continues[exploring])
            finished += step.finished
        return finished

    def learn(self, rng: np.random.Generator) -> dict[str, float]:
        return self.sac.learn(self.buffer, self.fleet.eyes, rng) if self.ready else {}

    def parts(self) -> dict[str, Any]:
        optimizers = {f"sac_optimizer{index}": each for index, each in enumerate(self.sac.optimizers)}
        return {"fleet": self.fleet, "buffer": self.buffer, "sac": self.sac} | optimizers
