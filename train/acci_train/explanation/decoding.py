"""What the decoder draws: each slot moved alone (section 5.4.1), and frames from both simulators."""

from dataclasses import dataclass

import numpy as np

from acci_deploy import Policy
from acci_deploy.manifest import Slot
from acci_train.explanation.samples import draw_shifts, look, mean_slots
from acci_train.tasks import Task

TRAVERSAL_STEPS, SCENES = 7, 8


@dataclass(frozen=True)
class Traversal:
    slot: Slot
    values: np.ndarray
    pictures: list[np.ndarray]


@dataclass(frozen=True)
class Reconstructions:
    frames: list[np.ndarray]
    pictures: list[np.ndarray]

    @property
    def error(self) -> float:
        """The mean absolute difference, in grey levels."""
        return float(np.abs(np.array(self.frames, float) - self.pictures).mean())


def open_pose(task: Task) -> np.ndarray:
    """Every joint somewhat off its middle, where parts seldom line up and hide each other."""
    return np.array([np.interp(0.625, (0, 1), joint.travel) for joint in task.joints])


def traverse(policy: Policy, start: np.ndarray, latents: np.ndarray) -> list[Traversal]:
    """Each slot crosses the middle 98% of its values in `latents`, while the others stay at `start`."""
    traversals = []
    for index, slot in enumerate(mean_slots(policy.manifest)):
        moved = np.tile(start, (TRAVERSAL_STEPS, 1))
        low, high = np.quantile(latents[:, index], [0.01, 0.99])
        moved[:, index] = np.linspace(low, high, TRAVERSAL_STEPS)
        traversals.append(Traversal(slot, moved[:, index], list(map(policy.reconstruct, moved))))
    return traversals


def reconstruct(policy: Policy, task: Task, simulator: str) -> Reconstructions:
    """Every simulator gets the same scenes: two nominal ones, and the rest from the trained ranges."""
    rng, steps = np.random.default_rng(1), []
    for index, qpos in enumerate(task.draw_anywhere(rng, SCENES)):
        shifts = draw_shifts(policy.manifest, task, rng) if index >= 2 else {}
        steps.append(look(policy, task, simulator, shifts, qpos))
    return Reconstructions(
        [step.frame for step in steps], [policy.reconstruct(step.latent) for step in steps]
    )
