"""A rig in PyBullet, with its own physics and renderer: the stand-in for reality."""

import copy

import numpy as np

from acci_train.rigs.bullet import BulletRobot, pybullet
from acci_train.rigs.bullet_joints import BulletJoints
from acci_train.rigs.rig import Rig
from acci_train.sim.meshes import coarsen_meshes
from acci_train.sim.physics import count_steps
from acci_train.tasks.drives import Drives

# PyBullet's integrator is first order, so it needs far shorter steps than MuJoCo's RK4.
TIMESTEP = 0.001


class PybulletRig(Rig):
    def _open(self) -> None:
        task, model = self.task, copy.copy(self.model)
        coarsen_meshes(model, task.camera)
        colors = {geom: color for part, color in zip(task.parts, self.colors) for geom in part.geoms}
        self._robot = BulletRobot(model, colors)
        drives = Drives(model)
        # A changed gear is one that the policy is not told of.
        self._per_nominal = drives.gear / task.drives.gear
        self._joints = BulletJoints(self._robot, model, drives, TIMESTEP)

        down, forward = self.camera_rotation[:, 1], self.camera_rotation[:, 2]
        self._view = pybullet.computeViewMatrix(self.camera_position, self.camera_position + forward, -down)
        distance, aspect = task.camera.focus_distance, self.size[0] / self.size[1]
        self._lens = pybullet.computeProjectionMatrixFOV(self.fovy_deg, aspect, distance / 30, distance * 10)

    @property
    def qpos(self) -> np.ndarray:
        return self._robot.state()[0]

    @property
    def qvel(self) -> np.ndarray:
        return self._robot.state()[1]

    def render(self) -> tuple[np.ndarray, np.ndarray]:
        width, height = self.size
        _, _, rgba, _, bodies = pybullet.getCameraImage(
            width, height, self._view, self._lens, renderer=pybullet.ER_TINY_RENDERER, **self._robot.client
        )
        rgb = np.asarray(rgba, np.uint8).reshape(height, width, 4)[..., :3]
        return rgb, np.asarray(bodies).reshape(height, width) >= 0

    def close(self) -> None:
        self._robot.close()

    def _place(self, qpos: np.ndarray) -> None:
        self._robot.place(qpos)

    def _simulate(self, action: np.ndarray, seconds: float) -> None:
        steps = count_steps(seconds, TIMESTEP)
        pybullet.setTimeStep(seconds / steps, **self._robot.client)
        self._joints.run(self._per_nominal * action, self.gain, steps, seconds / steps)
