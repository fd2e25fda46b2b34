"""How far a run has come, which stage that puts it in, and what becomes of its learning rates."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import torch

from acci_train.recipes.settings import Schedule


class Stage(IntEnum):
    SCOUTING = 0
    """A SAC that reads the true state gathers frames for the VAE."""
    WARM_UP = 1
    """Only the VAE learns."""
    ACTING = 2


@dataclass
class Progress:
    schedule: Schedule
    iteration: int = 0
    seconds: float = 0

    @property
    def share(self) -> float:
        """Of the run, from 0 to 1."""
        minutes = self.schedule.minutes
        return min(1, self.seconds / (60 * minutes) if minutes else self.iteration / self.schedule.length)

    @property
    def stage(self) -> Stage:
        return next(stage for stage in reversed(Stage) if self.share >= self.start_of(stage))

    def start_of(self, stage: Stage) -> float:
        """As a share of the run."""
        schedule = self.schedule
        return sum([schedule.scouting_iterations, schedule.warmup_iterations][:stage]) / schedule.length

    def done(self, first: Stage, last: Stage) -> float:
        """The share of these stages that lies behind."""
        start, end = self.start_of(first), 1 if last == Stage.ACTING else self.start_of(Stage(last + 1))
        return (self.share - start) / (end - start)

    def cool(self, optimizers: Iterable[torch.optim.Optimizer], done: float) -> None:
        """Set the rates of a learner that has done this share of its work."""
        left, cooling = 1 - done, self.schedule.cooling_share
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                full = group.setdefault("initial_lr", group["lr"])
                group["lr"] = full * left / cooling if left < cooling else full

    def state_dict(self) -> dict[str, float]:
        return {"iteration": self.iteration, "seconds": self.seconds}

    def load_state_dict(self, state: dict[str, float]) -> None:
        vars(self).update(state)
