"""A compiled model's joints."""

import math
from dataclasses import dataclass

import mujoco
import numpy as np

from acci_deploy.errors import UserError


@dataclass(frozen=True)
class Joint:
    name: str
    unit: str
    travel: tuple[float, float]
    """Its range, or one turn if it has none."""
    limits: tuple[float, float] | None
    """The end stops that a motor could drive it into. A target that is only placed has none."""

    @property
    def wraps(self) -> bool:
        """Whether it can turn full circle, so that a picture shows only its cosine and sine."""
        return self.unit == "rad" and self.travel[1] - self.travel[0] >= 2 * math.pi

    def scaled(self, position: np.ndarray) -> np.ndarray:
        """(..., 1) from -1 to 1 over its travel, or (..., 2): the cosine and sine, if it wraps."""
        if self.wraps:
            return np.stack([np.cos(position), np.sin(position)], -1)
        low, high = self.travel
        return ((np.asarray(position) - (low + high) / 2) / ((high - low) / 2))[..., None]


def read_joints(model: mujoco.MjModel) -> list[Joint]:
    units = {int(mujoco.mjtJoint.mjJNT_SLIDE): "m", int(mujoco.mjtJoint.mjJNT_HINGE): "rad"}
    if not model.njnt:
        raise UserError("the model has no joint, so nothing in it moves.")
    on_joint = model.actuator_trntype == int(mujoco.mjtTrn.mjTRN_JOINT)
    trees = model.dof_treeid[model.jnt_dofadr]
    driven = np.isin(trees, trees[model.actuator_trnid[on_joint, 0]])
    joints = []
    for joint in map(model.joint, range(model.njnt)):
        name, unit = joint.name, units.get(int(joint.type[0]))
        if unit is None:
            raise UserError(
                f"{name} is a free or ball joint. Only hinges and slides are supported: fix that body in "
                "place, or give it one of those for each way in which it moves."
            )
        if unit == "m" and not joint.limited[0]:
            raise UserError(f"the slide {name} has no range. Give it one that stays in the camera's view.")
        limits = (float(joint.range[0]), float(joint.range[1])) if joint.limited[0] else None
        joints.append(Joint(name, unit, limits or (-math.pi, math.pi), limits if driven[joint.id] else None))
    return joints
