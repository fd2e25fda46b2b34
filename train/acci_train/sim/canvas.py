"""Draws a task's robot from any viewpoint with MuJoCo's renderer."""

import copy

import mujoco
import numpy as np

from acci_train.sim import gl
from acci_train.sim.meshes import coarsen_meshes
from acci_train.tasks import Task
from acci_train.tasks.camera import OPTICAL_TO_MUJOCO, make_pinhole

_COSTLY_EFFECTS = ("mjRND_SHADOW", "mjRND_REFLECTION", "mjRND_SKYBOX", "mjRND_HAZE", "mjRND_FOG")


class Canvas:
    """The robot on black, without anti-aliasing. Its only lamp is `light`. Use it from one thread."""

    def __init__(self, task: Task, size: tuple[int, int], fovy_deg: float, colors: np.ndarray) -> None:
        self.model = model = copy.copy(task.model)
        self.data, self._parts = mujoco.MjData(model), task.parts
        coarsen_meshes(model, task.camera)
        model.geom_rgba[:] = 0
        self.paint(colors)
        model.geom_matid[:] = -1  # A material would override the colour.
        model.light_active[:] = 0
        model.vis.headlight.active = 1
        model.vis.global_.offwidth, model.vis.global_.offheight = size
        quality = model.vis.quality
        quality.offsamples = quality.shadowsize = 0
        quality.numslices, quality.numstacks = 12, 6

        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._camera.fixedcamid = task.camera_id
        make_pinhole(model, task.camera_id, fovy_deg)
        # The model's own clipping planes suit its extent, which need not be the camera's distance.
        reach = task.camera.focus_distance / model.stat.extent
        model.vis.map.znear = min(model.vis.map.znear, reach / 10)
        model.vis.map.zfar = max(model.vis.map.zfar, 3 * reach)
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = self._options.tendongroup[:] = 0
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 16)
        for effect in _COSTLY_EFFECTS:
            self._scene.flags[getattr(mujoco.mjtRndFlag, effect)] = False
        self.light = self._scene.lights[0]
        self._viewport = mujoco.MjrRect(0, 0, *size)
        gl.context().make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)

    def paint(self, colors: np.ndarray) -> None:
        """Give each part a colour (parts, 3), from the next `pose` on."""
        for part, color in zip(self._parts, colors):
            self.model.geom_rgba[list(part.geoms)] = *color, 1

    def pose(self, qpos: np.ndarray, position: np.ndarray, rotation: np.ndarray) -> None:
        """Place the robot and the camera. This resets `light`."""
        self.data.qpos[:] = qpos
        mujoco.mj_kinematics(self.model, self.data)
        self.data.cam_xpos[self._camera.fixedcamid] = position
        self.data.cam_xmat[self._camera.fixedcamid] = (rotation @ OPTICAL_TO_MUJOCO).ravel()
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self.model, self.data, self._options, None, self._camera, everything, self._scene
        )

    def draw(self, rgb: np.ndarray, depth: np.ndarray | None = None) -> None:
        """Fill the arrays, bottom row first as OpenGL has it."""
        # Canvases share the GL context, so another's framebuffer may be bound.
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        mujoco.mjr_render(self._viewport, self._scene, self._context)
        mujoco.mjr_readPixels(rgb, depth, self._viewport, self._context)

    def close(self) -> None:
        self._context.free()
