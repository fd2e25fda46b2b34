"""A model's actuators in SI units at their joints: motors, position servos and velocity servos."""

from typing import Literal

import mujoco
import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.manifest import Action
from acci_train.tasks.joints import Joint

Mode = Literal["effort", "position", "velocity"]

_UNITS = {
    "effort": {"m": "N", "rad": "N m"},
    "position": {"m": "m", "rad": "rad"},
    "velocity": {"m": "m/s", "rad": "rad/s"},
}


class Drives:
    """Each one's force is `push * action - stiffness * position - damping * speed`, within its limits."""

    def __init__(self, model: mujoco.MjModel) -> None:
        _refuse_other_kinds(model)
        self.names = [model.actuator(index).name for index in range(model.nu)]
        self.joints = model.actuator_trnid[:, 0].copy()
        gear, bias = model.actuator_gear[:, 0], model.actuator_biasprm * model.actuator_biastype[:, None]
        self.stiffness, self.damping = -bias[:, 1] * gear**2, -bias[:, 2] * gear**2
        self.modes: list[Mode] = [
            "position" if stiffness else "velocity" if damping else "effort"
            for stiffness, damping in zip(self.stiffness, self.damping)
        ]
        self.push = np.where(self.stiffness, self.stiffness, np.where(self.damping, self.damping, 1))
        self.gear = gear * model.actuator_gainprm[:, 0] / self.push
        """The SI action that one unit of MuJoCo's control stands for."""
        self._control = _ranges(model.actuator_ctrlrange * self.gear[:, None], model.actuator_ctrllimited)
        self._force = _ranges(model.actuator_forcerange * gear[:, None], model.actuator_forcelimited)
        self._joint_force = _ranges(model.jnt_actfrcrange, model.jnt_actfrclimited)
        self._onto_joints = np.eye(model.njnt)[self.joints]
        self.plain = not (
            model.actuator_biastype.any() or np.isfinite(np.r_[self._force, self._joint_force]).any()
        )
        """Whether every force is the action itself."""

    def describe(
        self, joints: list[Joint], limits: dict[str, tuple[float, float]], start: np.ndarray
    ) -> list[Action]:
        """`limits` overrule the model's. A position servo rests at its joint's `start`."""
        actions = []
        for index, (name, mode) in enumerate(zip(self.names, self.modes)):
            joint = joints[self.joints[index]]
            low, high = limits.get(name) or self.limits(index, joint)
            if not np.isfinite([low, high]).all():
                raise UserError(f"the actuator {name} has no ctrlrange. Give its limits under `actions`.")
            if low >= high:
                raise UserError(f"the limits of {name} must rise, but are [{low:g}, {high:g}].")
            safe = min(max(float(start[self.joints[index]]) if mode == "position" else 0.0, low), high)
            unit = _UNITS[mode][joint.unit]
            actions.append(
                Action(name=name, joint=joint.name, mode=mode, unit=unit, low=low, high=high, safe=safe)
            )
        return actions

    def limits(self, index: int, joint: Joint) -> tuple[float, float]:
        """What the model allows of one action, which may be anything."""
        ranges = [self._control[index]]
        if self.modes[index] == "effort":
            ranges += [self._force[index], self._joint_force[self.joints[index]]]
        elif self.modes[index] == "position" and np.isinf(self._control[index]).all():
            ranges = [np.array(joint.travel)]
        return float(np.max(ranges, 0)[0]), float(np.min(ranges, 0)[1])

    def forces(self, action: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> np.ndarray:
        """Each drive's (..., actions), at nominal strength."""
        held_back = self.stiffness * qpos[..., self.joints] + self.damping * qvel[..., self.joints]
        return np.clip(self.push * action - held_back, *self._force.T)

    def joint_forces(self, action: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> np.ndarray:
        if self.plain:
            return action @ self._onto_joints
        return np.clip(self.forces(action, qpos, qvel) @ self._onto_joints, *self._joint_force.T)

    def strongest(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """About the most force that each drive gives, for actions between `low` and `high`."""
        span = np.where(self.stiffness, (high - low) / 2, np.maximum(-low, high))
        caps = (np.abs(ranges).max(1) for ranges in (self._force, self._joint_force[self.joints]))
        return np.min([self.push * span, *caps], 0)


def strengthen(model: mujoco.MjModel, gain: float) -> None:
    """Multiply every force that the model's actuators give. The task's limits are the caller's to keep."""
    model.actuator_ctrllimited[:] = 0
    model.actuator_gainprm[:] *= gain
    model.actuator_biasprm[:] *= gain
    for ranges in (model.actuator_forcerange, model.jnt_actfrcrange):
        ranges[:] = np.sort(gain * ranges)


def _ranges(ranges: np.ndarray, limited: np.ndarray) -> np.ndarray:
    return np.where(limited[:, None], np.sort(ranges), [-np.inf, np.inf])


def _refuse_other_kinds(model: mujoco.MjModel) -> None:
    if not model.nu:
        raise UserError("the model has no actuator.")
    for drive in map(model.actuator, range(model.nu)):
        if drive.dyntype[0]:
            raise UserError(
                f"the actuator {drive.name} has dynamics of its own, which are not supported. Remove its "
                "timeconst or dyntype, and let the factor control.delay cover its lag."
            )
        on_joint = drive.trntype[0] == int(mujoco.mjtTrn.mjTRN_JOINT)
        is_linear = not drive.gaintype[0] and drive.biastype[0] <= 1 and not drive.biasprm[0]
        if not (on_joint and is_linear and drive.gear[0] * drive.gainprm[0]):
            raise UserError(
                f"the actuator {drive.name} is not a <motor>, <position> or <velocity> on a joint."
            )
