"""What PyBullet's joints lack: servos, springs, armature, dry friction and gravity compensation."""

import mujoco
import numpy as np

from acci_train.rigs.bullet import BulletRobot
from acci_train.tasks.drives import Drives

# PyBullet's own damping is explicit, and so right only while a step takes little of a joint's speed.
_SLIGHT_DAMPING = 0.05
_NUDGE = 1e-6


class BulletJoints:
    """Steps a robot under an action. Inertia, gravity, contacts and integration stay PyBullet's."""

    def __init__(self, robot: BulletRobot, model: mujoco.MjModel, drives: Drives, timestep: float) -> None:
        self._robot, self._model, self._drives = robot, model, drives
        self._floating = np.flatnonzero(model.body_gravcomp).tolist()
        extras = model.dof_armature, model.dof_frictionloss, model.jnt_stiffness, model.body_gravcomp
        slight = (model.dof_damping * model.dof_invweight0 * timestep < _SLIGHT_DAMPING).all()
        self._plain = drives.plain and slight and not any(extra.any() for extra in extras)
        if self._plain:
            robot.damp(model.dof_damping)

    def run(self, action: np.ndarray, gain: float, steps: int, timestep: float) -> None:
        steady = gain * self._drives.joint_forces(action, *self._robot.state())
        for _ in range(steps):
            self._robot.step((steady if self._plain else self._equivalent(action, gain, timestep)).tolist())

    def _equivalent(self, action: np.ndarray, gain: float, timestep: float) -> np.ndarray:
        """The forces under which bare joints accelerate as the model's do."""
        model, (qpos, qvel) = self._model, self._robot.state()
        mass, bias = self._robot.dynamics(qpos, qvel)
        drive, faster = (gain * self._drives.joint_forces(action, qpos, qvel + more) for more in (0, _NUDGE))
        damping = model.dof_damping + (drive - faster) / _NUDGE
        force = drive - bias - model.dof_damping * qvel - model.jnt_stiffness * (qpos - model.qpos_spring)
        for body in self._floating:
            force -= model.body_gravcomp[body] * self._robot.weight(body, qpos)
        # Damping acts on the speed at the step's end, which keeps a stiff servo on a light link stable.
        mobility = np.linalg.inv(mass + np.diag(model.dof_armature + timestep * damping))
        acceleration, friction = mobility @ force, np.zeros_like(force)
        for joint in np.tile(np.flatnonzero(model.dof_frictionloss), 2):
            to_stop = (
                friction[joint] - (qvel[joint] / timestep + acceleration[joint]) / mobility[joint, joint]
            )
            held = min(max(to_stop, -model.dof_frictionloss[joint]), model.dof_frictionloss[joint])
            acceleration += mobility[joint] * (held - friction[joint])
            friction[joint] = held
        return mass @ acceleration + bias
