"""Runs a trainer's present policy in MuJoCo, without exploring or learning."""

import numpy as np
import torch

from acci_train.randomization import Randomization
from acci_train.sac.fleet import Fleet
from acci_train.trainer import Trainer


def usual_returns(trainer: Trainer, episodes: int = 10) -> list[float]:
    """Of episodes from the task's start, with every factor at its usual value."""
    usual, rng = Randomization(trainer.task, trainer.recipe.randomization), trainer.spare_rng()
    usual.widths = dict.fromkeys(usual.widths, 0)
    fleet = _test_fleet(trainer, usual, episodes, rng)
    for _ in range(trainer.task.settings.episode_steps + 1):
        step = fleet.step(trainer.agent.sac.actor, rng)
    return [episode.total for episode in step.finished]


@torch.no_grad()
def latents_and_values(
    trainer: Trainer, robots: int, steps: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each step of each robot, under the trained ranges: the scaled latent, and the critics' value."""
    sac, vision = trainer.agent.sac, trainer.vision
    fleet, rows = _test_fleet(trainer, trainer.randomization, robots, rng), []
    for _ in range(steps):
        step = fleet.step(sac.actor, rng)
        value = sac.critics(step.record[sac.critics_read], step.record["action"]).amin(0)
        rows.append((vision.vae.encode(vision.photograph(step.scenes, rng)[0]), value))
    latents, values = (torch.cat(column).cpu().numpy() for column in zip(*rows))
    return latents, values


def _test_fleet(trainer: Trainer, ranges: Randomization, robots: int, rng: np.random.Generator) -> Fleet:
    counts = {"test_robots": robots, "robots": 0, "blind_robots": 0}
    settings = trainer.recipe.collection.model_copy(update=counts)
    return Fleet(trainer.task, trainer.slots, ranges, settings, trainer.open_eyes(), trainer.device, rng)
