"""What training reads from a compiled MuJoCo model: its joints, motors and visible parts."""

import math
from dataclasses import dataclass

import mujoco
import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.manifest import Action


@dataclass(frozen=True)
class Joint:
    name: str
    unit: str
    limits: tuple[float, float] | None

    @property
    def wraps(self) -> bool:
        """Whether it can turn full circle, so that a picture shows only its cosine and sine."""
        return self.unit == "rad" and (self.limits is None or self.limits[1] - self.limits[0] >= 2 * math.pi)

    @property
    def travel(self) -> tuple[float, float]:
        return self.limits or (-math.pi, math.pi)

    def scaled(self, position: np.ndarray) -> np.ndarray:
        """(..., 1) from -1 to 1 over its travel, or (..., 2): the cosine and sine, if it wraps."""
        if self.wraps:
            return np.stack([np.cos(position), np.sin(position)], -1)
        low, high = self.travel
        return ((np.asarray(position) - (low + high) / 2) / ((high - low) / 2))[..., None]


@dataclass(frozen=True)
class Part:
    """A visible geom."""

    name: str
    geom: int
    color: np.ndarray
    ends: np.ndarray
    """(2, 3): the ends of its long axis in its own frame. The encoder learns to find them."""
    pivot: int | None
    """Which end it swings about, if it hangs from a hinge by one."""

    @property
    def color_factor(self) -> str:
        return f"{self.name}.color"


def read_joints(model: mujoco.MjModel) -> list[Joint]:
    units = {int(mujoco.mjtJoint.mjJNT_SLIDE): "m", int(mujoco.mjtJoint.mjJNT_HINGE): "rad"}
    joints = []
    for joint in map(model.joint, range(model.njnt)):
        name, unit = joint.name or f"joint{joint.id}", units.get(int(joint.type[0]))
        if unit is None:
            raise UserError(f"{name} is a free or ball joint. Only hinges and slides are supported.")
        if unit == "m" and not joint.limited[0]:
            raise UserError(f"the slide {name} has no range. Give it one that stays in the camera's view.")
        limits = (float(joint.range[0]), float(joint.range[1])) if joint.limited[0] else None
        joints.append(Joint(name, unit, limits))
    return joints


def read_actions(model: mujoco.MjModel, joints: list[Joint]) -> list[Action]:
    """Each motor's limits in SI units at its joint: control times gear."""
    if not model.nu:
        raise UserError("the model has no actuator.")
    actions = []
    for motor in map(model.actuator, range(model.nu)):
        name = motor.name or f"motor{motor.id}"
        on_joint = motor.trntype[0] == int(mujoco.mjtTrn.mjTRN_JOINT)
        if not on_joint or motor.biastype[0] or motor.dyntype[0] or motor.gainprm[0] != 1:
            raise UserError(f"the actuator {name} is not a <motor> on a joint, the only kind supported.")
        if not motor.ctrllimited[0]:
            raise UserError(f"the motor {name} has no ctrlrange. Give it the drive's limits.")
        joint = joints[motor.trnid[0]]
        low, high = sorted(map(float, motor.ctrlrange * motor.gear[0]))
        unit = "N" if joint.unit == "m" else "N m"
        safe = min(max(0.0, low), high)
        actions.append(Action(name=name, joint=joint.name, unit=unit, low=low, high=high, safe=safe))
    return actions


def read_parts(model: mujoco.MjModel) -> list[Part]:
    parts = []
    for geom in map(model.geom, range(model.ngeom)):
        rgba = model.mat_rgba[geom.matid[0]] if geom.matid[0] >= 0 else geom.rgba
        if rgba[3] == 0 or not mujoco.MjvOption().geomgroup[geom.group[0]]:
            continue
        centre, half_sizes = model.geom_aabb[geom.id].reshape(2, 3)
        axis = np.eye(3)[half_sizes.argmax()] * half_sizes
        if geom.type[0] == int(mujoco.mjtGeom.mjGEOM_SPHERE):
            axis *= 0
        elif geom.type[0] == int(mujoco.mjtGeom.mjGEOM_CAPSULE):
            axis = np.array([0, 0, geom.size[1]])
        color = rgba[:3].astype(float).round(6)
        ends = centre + np.array([-axis, axis])
        parts.append(Part(geom.name or f"geom{geom.id}", geom.id, color, ends, _pivot(model, geom.id, ends)))
    if not parts:
        raise UserError("the model has no visible geom.")
    return parts


def _pivot(model: mujoco.MjModel, geom: int, ends: np.ndarray) -> int | None:
    turn = np.zeros(9)
    mujoco.mju_quat2Mat(turn, model.geom_quat[geom])
    in_body = model.geom_pos[geom] + ends @ turn.reshape(3, 3).T
    hinges = (model.jnt_bodyid == model.geom_bodyid[geom]) & (
        model.jnt_type == int(mujoco.mjtJoint.mjJNT_HINGE)
    )
    for anchor, axis in zip(model.jnt_pos[hinges], model.jnt_axis[hinges]):
        radii = np.linalg.norm(np.cross(in_body - anchor, axis), axis=-1)
        if radii.min() < 0.3 * radii.max():
            return int(radii.argmin())
    return None
