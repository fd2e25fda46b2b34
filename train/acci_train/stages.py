"""How far a run has come, which stage that puts it in, and what becomes of its learning rates."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch

from acci_train.recipes.settings import Schedule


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
    def acting_from(self) -> float:
        """The share at which the warm-up ends."""
        return 1 - self.schedule.iterations / self.schedule.length

    @property
    def warming_up(self) -> bool:
        return self.share < self.acting_from - 1e-9

    def cool(self, optimizers: Iterable[torch.optim.Optimizer], start: float, end: float) -> None:
        """Set the rates of a learner that works between these shares of the run."""
        left, cooling = (end - self.share) / (end - start), self.schedule.cooling_share
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                full = group.setdefault("initial_lr", group["lr"])
                group["lr"] = full * left / cooling if left < cooling else full

    def state_dict(self) -> dict[str, float]:
        return {"iteration": self.iteration, "seconds": self.seconds}

    def load_state_dict(self, state: dict[str, float]) -> None:
        vars(self).update(state)
