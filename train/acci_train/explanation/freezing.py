"""How much the policy needs each slot: the return lost when the actor gets that slot's mean instead."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np

from acci_deploy import Policy
from acci_deploy.bundle import Bundle
from acci_deploy.manifest import Manifest
from acci_train.evaluation.running import drive, open_case
from acci_train.explanation.samples import VARIANCE, draw_shifts
from acci_train.tasks import Task


class FrozenPolicy(Policy):
    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self._means = np.array(bundle.manifest.reference.latent_mean)
        self.frozen: list[int] = []

    def encode(self, frame: np.ndarray) -> tuple[np.ndarray, float | None]:
        latent, misfit = super().encode(frame)
        latent[self.frozen] = self._means[self.frozen]
        return latent, misfit


@dataclass(frozen=True)
class Loss:
    slot: str
    returns: list[float]
    """Of the episodes with the slot frozen."""
    lost: list[float]
    """Against the same episodes with nothing frozen."""

    @property
    def mean_lost(self) -> float:
        return fmean(self.lost)

    @property
    def changes_a_return(self) -> bool:
        return any(self.lost)


def group_slots(manifest: Manifest) -> dict[str, list[int]]:
    """Frozen together: a colour's three latents, an angle's cosine and sine, and a mean and its variance."""
    owners = {owner.name for owner in manifest.joints} | {owner.name for owner in manifest.factors}
    groups: dict[str, list[int]] = {}
    for index, slot in enumerate(manifest.slots):
        name = slot.name.removesuffix(VARIANCE)
        stem = name.rpartition(".")[0]
        groups.setdefault(stem if stem in owners else name, []).append(index)
    return groups


def freeze_each(bundle: Bundle, task: Task, episodes: int) -> Iterator[Loss]:
    """First nothing, then each slot. The factors vary between episodes, or their slots would be idle."""
    policy, case = FrozenPolicy(bundle), partial(draw_shifts, bundle.manifest, task)

    def returns(frozen: list[int]) -> np.ndarray:
        policy.frozen, totals = frozen, []
        for episode in range(episodes):
            with open_case(task, "mujoco", case, {}, 0, episode) as rig:
                totals.append(drive(policy, rig).total)
        return np.array(totals)

    whole = returns([])
    yield Loss("nothing", whole.tolist(), [0.0] * episodes)
    for name, indices in group_slots(bundle.manifest).items():
        frozen = returns(indices)
        yield Loss(name, frozen.tolist(), (whole - frozen).tolist())
