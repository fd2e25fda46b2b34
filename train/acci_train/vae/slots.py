"""The layout of the latent: the robot's state first, then a named slot for each visible factor."""

import numpy as np
import torch
from torch import Tensor

from acci_deploy import manifest
from acci_train.hardware import upload
from acci_train.sim.scenes import STATE, Scenes
from acci_train.tasks import Task


class Slots:
    """The networks work in scaled slots, about -1 to 1. `centre + half_range * scaled` is in real units."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.described: list[manifest.Slot] = []
        self.joints: list[manifest.Joint] = []
        ranges: list[tuple[float, float]] = []

        def add(
            name: str, parts: list[str], unit: str, factor: str | None, span: tuple[float, float]
        ) -> slice:
            names = [f"{name}.{part}" for part in parts] or [name]
            self.described += [manifest.Slot(name=name, unit=unit, factor=factor) for name in names]
            ranges.extend([span] * len(names))
            return slice(len(ranges) - len(names), len(ranges))

        for joint in task.joints:
            if joint.wraps:
                where = add(joint.name, ["cos", "sin"], "1", None, (-1, 1))
            else:
                where = add(joint.name, [], joint.unit, None, joint.travel)
            indices = (where.start, where.start + 1) if joint.wraps else (where.start,)
            self.joints.append(
                manifest.Joint(name=joint.name, unit=joint.unit, slots=indices, limits=joint.limits)
            )
        self.of = {STATE: slice(0, len(ranges))}
        """Where the state and each factor lie in the latent."""
        self.trust = add("state.trust", [], "share", None, (0, 1)).start
        """The chance that the state was read right."""
        for name, factor in task.factors.items():
            if factor.has_slot and factor.widest:
                is_color = factor.unit == "rgb"
                span = (0, 1) if is_color else factor.widest
                self.of[name] = add(name, list("rgb") if is_color else [], factor.unit, name, span)
        self.pose = slice(0, self.trust + 1 + sum(name in self.of for name in task.geometry_factors))
        """The state, the trust in it and the camera: all that the actor reads."""
        self.centre = np.mean(ranges, 1)
        self.half_range = np.ptp(ranges, 1) / 2

    def __len__(self) -> int:
        return len(self.described)

    def moved_by(self, name: str) -> np.ndarray:
        """Which slots may differ between two scenes that differ only in the state or in one factor."""
        owners = {name, "backdrop"} if name.startswith("backdrop") else {name}
        lit = name == "light"  # Colours are read as lit.
        moved = np.array(
            [(slot.factor or STATE) in owners or (lit and slot.unit == "rgb") for slot in self.described]
        )
        moved[self.trust] = True
        return moved

    def scaled_state(self, qpos: np.ndarray) -> np.ndarray:
        return np.hstack([joint.scaled(position) for joint, position in zip(self._task.joints, qpos.T)])

    def truth(self, scenes: Scenes, lit: dict[str, Tensor]) -> Tensor:
        """The scaled slots (scenes, slots) that a perfect encoder would give. `lit` holds the colours."""
        like = lit["backdrop"]
        columns = [upload(self.scaled_state(scenes[STATE]), like.device), torch.ones_like(like[:, :1])]
        for name, where in self.of.items():
            if name != STATE:
                values = lit[name] if name in lit else upload(scenes[name], like.device)
                columns.append((values - self.centre[where.start]) / self.half_range[where.start])
        return torch.cat(columns, 1)
