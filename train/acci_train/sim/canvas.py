"""Draws a task's robot from any viewpoint with MuJoCo's renderer."""

import copy

import mujoco
import numpy as np

from acci_train.sim import gl
from acci_train.tasks import Task
from acci_train.tasks.camera import OPTICAL_TO_MUJOCO

_COSTLY_EFFECTS = ("mjRND_SHADOW", "mjRND_REFLECTION", "mjRND_SKYBOX", "mjRND_HAZE")


class Canvas:
    """The robot on black, without anti-aliasing. Its only lamp is `light`. Use it from one thread."""

    def __init__(self, task: Task, size: tuple[int, int], fovy_deg: float, colors: np.ndarray) -> None:
        self.model = model = copy.copy(task.model)
        self.data = mujoco.MjData(model)
        geoms = [part.geom for part in task.parts]
        model.geom_rgba[:] = 0
        model.geom_rgba[geoms, :3], model.geom_rgba[geoms, 3] = colors, 1
        model.geom_matid[:] = -1  # A material would override the colour.
        model.light_active[:] = 0
        model.vis.headlight.active = 1
        model.vis.global_.offwidth, model.vis.global_.offheight = size
        quality = model.vis.quality
        quality.offsamples = quality.shadowsize = 0
        quality.numslices, quality.numstacks = 12, 6

        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._camera.fixedcamid = model.camera(task.settings.camera).id
        model.cam_fovy[self._camera.fixedcamid] = fovy_deg
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = self._options.tendongroup[:] = 0
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 16)
        for effect in _COSTLY_EFFECTS:
            self._scene.flags[getattr(mujoco.mjtRndFlag, effect)] = False
        self.light = self._scene.lights[0]
        self._viewport = mujoco.MjrRect(0, 0, *size)
        gl.context().make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)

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
