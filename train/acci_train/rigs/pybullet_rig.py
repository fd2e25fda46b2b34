"""A rig in PyBullet, with its own physics and renderer: the stand-in for reality."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from acci_train.rigs.rig import Rig
from acci_train.rigs.urdf import to_urdf


@contextmanager
def _without_stderr() -> Iterator[None]:
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


with _without_stderr():  # Its C code announces its build time.
    import pybullet

# PyBullet's integrator is first order, so it needs far shorter steps than MuJoCo's RK4.
TIMESTEP = 0.001


class PybulletRig(Rig):
    def _open(self) -> None:
        urdf = to_urdf(self.task, self.colors)
        self._client = client = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
        pybullet.setGravity(*self.task.model.opt.gravity, **client)
        with TemporaryDirectory() as folder:
            path = Path(folder, "task.urdf")
            path.write_bytes(urdf)
            flags = pybullet.URDF_USE_INERTIA_FROM_FILE
            self._robot = pybullet.loadURDF(str(path), useFixedBase=True, flags=flags, **client)
        links = range(pybullet.getNumJoints(self._robot, **client))
        by_name = {pybullet.getJointInfo(self._robot, link, **client)[1].decode(): link for link in links}
        self._joints = [by_name[f"joint{index}"] for index in range(len(self.task.joints))]
        # By default PyBullet damps every link and holds every joint with a velocity motor.
        pybullet.changeDynamics(self._robot, -1, linearDamping=0, angularDamping=0, **client)
        self._drive(pybullet.VELOCITY_CONTROL, [0.0] * len(self._joints))

        down, forward = self.camera_rotation[:, 1], self.camera_rotation[:, 2]
        self._view = pybullet.computeViewMatrix(self.camera_position, self.camera_position + forward, -down)
        distance, aspect = self.task.camera.focus_distance, self.size[0] / self.size[1]
        self._lens = pybullet.computeProjectionMatrixFOV(self.fovy_deg, aspect, distance / 30, distance * 10)

    @property
    def qpos(self) -> np.ndarray:
        return self._state()[0]

    @property
    def qvel(self) -> np.ndarray:
        return self._state()[1]

    def render(self) -> tuple[np.ndarray, np.ndarray]:
        width, height = self.size
        _, _, rgba, _, bodies = pybullet.getCameraImage(
            width, height, self._view, self._lens, renderer=pybullet.ER_TINY_RENDERER, **self._client
        )
        rgb = np.asarray(rgba, np.uint8).reshape(height, width, 4)[..., :3]
        return rgb, np.asarray(bodies).reshape(height, width) >= 0

    def close(self) -> None:
        if self._client:
            pybullet.disconnect(self._client.pop("physicsClientId"))

    def _state(self) -> np.ndarray:
        states = pybullet.getJointStates(self._robot, self._joints, **self._client)
        return np.array([state[:2] for state in states]).T

    def _place(self, qpos: np.ndarray) -> None:
        for joint, position in zip(self._joints, qpos):
            pybullet.resetJointState(self._robot, joint, position, 0, **self._client)

    def _simulate(self, forces: np.ndarray, seconds: float) -> None:
        at_joints = np.bincount(self.task.model.actuator_trnid[:, 0], forces, len(self._joints)).tolist()
        steps = math.ceil(seconds / TIMESTEP * (1 - 1e-6))
        pybullet.setTimeStep(seconds / steps, **self._client)
        for _ in range(steps):
            self._drive(pybullet.TORQUE_CONTROL, at_joints)  # Each step clears the forces.
            pybullet.stepSimulation(**self._client)

    def _drive(self, mode: int, forces: list[float]) -> None:
        pybullet.setJointMotorControlArray(self._robot, self._joints, mode, forces=forces, **self._client)
