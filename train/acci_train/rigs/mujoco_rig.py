"""A rig in MuJoCo, drawn in plain colours and not through the training compositor."""

import copy
from functools import cached_property

import mujoco
import numpy as np

from acci_train.rigs.rig import Rig
from acci_train.sim.canvas import Canvas
from acci_train.sim.physics import count_steps
from acci_train.sim.stability import has_blown_up
from acci_train.tasks.drives import strengthen


class MujocoRig(Rig):
    def _open(self) -> None:
        self._model = copy.copy(self.model)
        strengthen(self._model, self.gain)
        self._data = mujoco.MjData(self._model)

    @cached_property
    def _canvas(self) -> Canvas:
        """Made on first use, so that a rig that is never looked at needs no GL."""
        canvas = Canvas(self.task, self.size, self.fovy_deg, self.colors)
        self.task.blueprint.reshape(canvas.model, self.parameters)
        headlight = canvas.model.vis.headlight
        headlight.ambient[:], headlight.diffuse[:], headlight.specular[:] = 0.45, 0.55, 0.1
        return canvas

    @property
    def qpos(self) -> np.ndarray:
        return self._data.qpos.copy()

    @property
    def qvel(self) -> np.ndarray:
        return self._data.qvel.copy()

    @property
    def has_blown_up(self) -> bool:
        return has_blown_up(self._data)

    def render(self) -> tuple[np.ndarray, np.ndarray]:
        width, height = self.size
        rgb, depth = np.empty((height, width, 3), np.uint8), np.empty((height, width), np.float32)
        self._canvas.pose(self._data.qpos, self.camera_position, self.camera_rotation)
        self._canvas.draw(rgb, depth)
        return rgb[::-1], depth[::-1] < 1

    def close(self) -> None:
        if canvas := vars(self).pop("_canvas", None):
            canvas.close()

    def _place(self, qpos: np.ndarray) -> None:
        mujoco.mj_resetData(self._model, self._data)
        self._data.qpos[:] = qpos

    def _simulate(self, action: np.ndarray, seconds: float) -> None:
        steps = count_steps(seconds, self.task.model.opt.timestep)
        self._model.opt.timestep = seconds / steps
        self._data.ctrl[:] = action / self.task.drives.gear
        mujoco.mj_step(self._model, self._data, steps)
