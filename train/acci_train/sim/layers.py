"""Renders scenes without their colours, so that one render can be painted in any number of ways."""

import numpy as np
import torch
from torch import Tensor

from acci_train.sim.canvas import Canvas
from acci_train.sim.part_codes import PartCodes
from acci_train.sim.scenes import LAMP, SHAPE, STATE, TURN, Scenes
from acci_train.tasks import Task
from acci_train.tasks.camera import move_camera, project
from acci_train.tasks.factors import CAMERA_FACTORS
from acci_train.tasks.parts import find_ends

MAX_TURN_DEG = 2.0
# As shares of a part's thickness, so that a long thin part stays a good ruler.
THICKNESS_SPREAD, LENGTH_SPREAD = 0.2, 0.4


class LayerRenderer:
    def __init__(self, task: Task, device: torch.device) -> None:
        self._task, self._device = task, device
        self._side = 2 * task.camera.width
        self._codes = PartCodes(len(task.parts))
        self._canvas = Canvas(task, (self._side, self._side), task.camera.fovy_deg, self._codes.colors)
        self._geoms = np.array([part.geom for part in task.parts])
        self._ends = np.array([part.ends for part in task.parts])

    def __call__(self, scenes: Scenes) -> tuple[Tensor, Tensor]:
        """The layers, and each part's ends in pixels from the centre (scenes, parts, 2, 2).

        The layers are uint8 (scenes, parts + 2, side, side): each part in white, the highlights, and how
        much of each pixel the robot covers.
        """
        canvas, camera, geoms = self._canvas, self._task.camera, self._geoms
        offsets = np.hstack([scenes[name] for name in CAMERA_FACTORS])
        positions, rotations = move_camera(camera, offsets, MAX_TURN_DEG * (2 * scenes[TURN] - 1))
        ambient, diffuse, specular, direction = _lamps(scenes[LAMP])
        sizes = self._sizes(scenes[SHAPE])

        count = len(offsets)
        pixels = np.empty((self._side, self._side, 3), np.uint8)
        layers = np.empty((count, len(geoms) + 2, camera.height, camera.width), np.uint8)
        origins, axes = np.empty((count, len(geoms), 3)), np.empty((count, len(geoms), 9))
        ends = np.tile(self._ends, (count, 1, 1, 1))
        for index in range(count):
            if self._task.shape_parameters:
                ends[index] = self._reshape(
                    {name: scenes[name][index, 0] for name in self._task.shape_parameters}
                )
                sizes[index] += canvas.model.geom_size[geoms] - self._task.model.geom_size[geoms]
            canvas.model.geom_size[geoms] = sizes[index]
            canvas.pose(scenes[STATE][index], positions[index], rotations[index])
            light = canvas.light
            light.ambient, light.diffuse, light.specular = ambient[index], diffuse[index], specular[index]
            light.dir = rotations[index] @ direction[index]
            canvas.draw(pixels)
            layers[index] = self._codes.separate(pixels, (camera.width, camera.height), highlights=True)
            origins[index], axes[index] = canvas.data.geom_xpos[geoms], canvas.data.geom_xmat[geoms]

        ends = origins[:, :, None] + ends @ axes.reshape(count, -1, 3, 3).swapaxes(-1, -2)
        in_picture = project(camera, positions, rotations, ends.reshape(count, -1, 3))
        in_picture = in_picture.reshape(count, -1, 2, 2).astype(np.float32)
        return torch.from_numpy(layers).to(self._device), torch.from_numpy(in_picture).to(self._device)

    def _reshape(self, values: dict[str, float]) -> list[np.ndarray]:
        """Give the canvas's model these parameters. Gives its parts' ends."""
        model, task = self._canvas.model, self._task
        model.geom_size[:] = task.model.geom_size
        task.blueprint.reshape(model, values)
        return [find_ends(model, part.geom, part.axis) for part in task.parts]

    def _sizes(self, shape: np.ndarray) -> np.ndarray:
        """No real part has quite its model's shape."""
        sizes = self._task.model.geom_size[self._geoms]
        is_length = np.isclose(sizes, np.abs(self._ends).max((1, 2))[:, None])
        is_length[:, 0] &= sizes[:, 2] > 0  # A round geom's first size is its radius.
        thinnest = np.where(sizes > 0, sizes, np.inf).min(1, keepdims=True)
        thicker, longer = np.split(2 * shape[..., None] - 1, 2, 1)
        return sizes + np.where(
            is_length, LENGTH_SPREAD * thinnest * longer, THICKNESS_SPREAD * sizes * thicker
        )


def _lamps(uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """From flat to hard light, shining from anywhere on the camera's side of the robot."""
    fill, key, gloss = uniform[:, :3].T
    ambient = 0.2 + 0.6 * fill
    zero, one = np.zeros_like(fill), np.ones_like(fill)
    direction = uniform[:, 3:] * [2, 2, 0.8] + [-1, -1, 0.2]
    return (
        np.stack([ambient, one, zero], -1),
        np.stack([(1 - ambient) * (0.5 + 0.5 * key), zero, zero], -1),
        np.stack([zero, zero, 0.6 * gloss**3], -1),
        direction / np.linalg.norm(direction, axis=-1, keepdims=True),
    )
