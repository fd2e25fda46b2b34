"""The layout of the latent: the robot's state first, then a named slot for each visible factor."""

import numpy as np
import torch
from torch import Tensor

from acci_deploy import manifest
from acci_deploy.errors import UserError
from acci_train.hardware import upload
from acci_train.recipes import Recipe
from acci_train.sim.scenes import STATE, Scenes
from acci_train.tasks import Task
from acci_train.vae.losses import Posterior


class Slots:
    """The networks work in scaled slots, about -1 to 1. `centre + half_range * scaled` is in real units.

    Slots that are not anchored have no real unit, and say nothing of any joint.
    """

    def __init__(self, task: Task, recipe: Recipe | None = None) -> None:
        recipe = recipe or Recipe()
        self._task, self.anchored, self._variances = task, recipe.vae.anchored, recipe.observation.variances
        self.described: list[manifest.Slot] = []
        self.joints: list[manifest.Joint] = []
        self.of: dict[str, slice] = {}
        """Where the state and each factor lie in the latent."""
        self._ranges: list[tuple[float, float]] = []
        if self.anchored:
            self._add_anchored()
        else:
            self._add_free(recipe.vae.latents, named=recipe.vae.sharing == "known")
        self.latents = len(self)
        """How many slots the posterior has. Their variances may follow them."""
        geometry = [where.stop for name, where in self.of.items() if name in task.geometry_factors]
        self.pose = slice(0, max([self.of[STATE].stop + self.anchored, *geometry]))
        """What the actor reads: the state, the trust in it and the camera, or with variances, everything."""
        if self._variances:
            self.pose = slice(0, self._add([f"{slot.name}.variance" for slot in self.described]).stop)
        self.centre = np.mean(self._ranges, 1)
        self.half_range = np.ptp(self._ranges, 1) / 2

    def __len__(self) -> int:
        return len(self.described)

    @property
    def trust(self) -> int:
        """The anchored slot that gives the chance that the state was read right."""
        return self.of[STATE].stop

    def read(self, posterior: Posterior) -> Tensor:
        """The scaled slots (n, slots)."""
        return (
            torch.cat([posterior.mean, posterior.log_variance.exp()], -1)
            if self._variances
            else posterior.mean
        )

    def moved_by(self, name: str) -> np.ndarray:
        """Which latents may differ between two scenes that differ only in the state or in one factor."""
        owners = {name, "backdrop"} if name.startswith("backdrop") else {name}
        if name == "light":  # Colours are read as lit.
            owners |= {factor.name for factor in self._task.factors.values() if factor.unit == "rgb"}
        moved = np.zeros(self.latents, bool)
        for owner in owners & self.of.keys():
            moved[self.of[owner]] = True
        if self.anchored:
            moved[self.trust] = True
        return moved

    def scaled_state(self, qpos: np.ndarray) -> np.ndarray:
        return np.hstack([joint.scaled(position) for joint, position in zip(self._task.joints, qpos.T)])

    def truth(self, scenes: Scenes, lit: dict[str, Tensor]) -> Tensor:
        """The anchored slots (scenes, slots) that a perfect encoder would give. `lit` holds the colours."""
        like = lit["backdrop"]
        columns = [upload(self.scaled_state(scenes[STATE]), like.device), torch.ones_like(like[:, :1])]
        for name, where in self.of.items():
            if name != STATE:
                values = lit[name] if name in lit else upload(scenes[name], like.device)
                columns.append((values - self.centre[where.start]) / self.half_range[where.start])
        return torch.cat(columns, 1)

    def _add(
        self,
        names: list[str],
        unit: str = "1",
        factor: str | None = None,
        span: tuple[float, float] = (-1, 1),
    ) -> slice:
        self.described += [manifest.Slot(name=name, unit=unit, factor=factor) for name in names]
        self._ranges += [span] * len(names)
        return slice(len(self) - len(names), len(self))

    def _add_anchored(self) -> None:
        for joint in self._task.joints:
            if joint.wraps:
                where = self._add([f"{joint.name}.cos", f"{joint.name}.sin"])
            else:
                where = self._add([joint.name], joint.unit, span=joint.travel)
            indices = (where.start, where.start + 1) if joint.wraps else (where.start,)
            self.joints.append(
                manifest.Joint(name=joint.name, unit=joint.unit, slots=indices, limits=joint.limits)
            )
        self.of[STATE] = slice(0, len(self))
        self._add(["state.trust"], "share", span=(0, 1))
        for name, factor in self._task.factors.items():
            if factor.has_slot and factor.unit == "rgb":
                self.of[name] = self._add([f"{name}.{channel}" for channel in "rgb"], "rgb", name, (0, 1))
            elif factor.has_slot and factor.widest:
                self.of[name] = self._add([name], factor.unit, name, factor.widest)

    def _add_free(self, latents: int, named: bool) -> None:
        factors = [factor for factor in self._task.factors.values() if factor.has_slot and named]
        taken = sum(len(factor.nominal) for factor in factors)
        if latents <= taken:
            raise UserError(f"This task's factors take {taken} slots, so vae.latents must be more than that.")
        self.of[STATE] = self._add([f"z{index}" for index in range(latents - taken)])
        for factor in factors:
            parts = [f"{factor.name}.{index}" for index in range(len(factor.nominal))]
            self.of[factor.name] = self._add(parts)
