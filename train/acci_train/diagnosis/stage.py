"""Draws a scene: the robot in flat colours before a backdrop, through a camera that may be out of place."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from acci_train.sim.canvas import Canvas
from acci_train.sim.part_codes import PartCodes
from acci_train.tasks import Task
from acci_train.tasks.camera import move_camera


@dataclass(frozen=True)
class Scene:
    """All that stays the same from frame to frame. Colours are in grey levels, as lit."""

    camera: np.ndarray
    """The four camera factors, then how many degrees of pan and of tilt bring the first two about."""
    colors: np.ndarray
    """(parts, 3), where a part faces the lamp."""
    backdrop: np.ndarray
    hidden: np.ndarray
    """(height, width): where the robot cannot be seen."""
    blur: float = 0.0
    lamp: np.ndarray = field(default_factory=lambda: np.array([0.6, 0, 0]))
    """The ambient share of the light, and how far right and down it slants."""

    def paint(self, layers: np.ndarray) -> np.ndarray:
        """Pictures (..., height, width, 3) from `Stage.layers`."""
        robot = layers[..., :-1].reshape(-1, len(self.colors)) @ self.colors.astype(np.float32)
        return robot.reshape(*layers.shape[:-1], 3) + (1 - layers[..., -1:]) * self.backdrop


class Stage:
    def __init__(self, task: Task, shape: tuple[int, ...], samples: int) -> None:
        """`samples` are averaged along each side of a pixel."""
        self.task = task
        self._size = shape[1], shape[0]
        self._codes = codes = PartCodes(len(task.parts))
        width, height = samples * shape[1], samples * shape[0]
        self._canvas = Canvas(task, (width, height), task.camera.fovy_deg, codes.colors)
        self._pixels = np.empty((height, width, 3), np.uint8)

    def layers(self, scene: Scene, poses: np.ndarray) -> np.ndarray:
        """(poses, height, width, parts + 1): each part in white, then the robot's share of each pixel."""
        camera = scene.camera[None]
        (position,), (rotation,) = move_camera(self.task.camera, camera[:, :4], camera[:, 4:])
        ambient, direction = scene.lamp[0], rotation @ [*scene.lamp[1:], 1]
        direction /= np.linalg.norm(direction)
        shown = (~scene.hidden[..., None] / 255).astype(np.float32)
        layers = np.empty((len(poses), *self._size[::-1], len(self.task.parts) + 1), np.float32)
        for index, qpos in enumerate(poses):
            self._canvas.pose(qpos, position, rotation)
            light = self._canvas.light
            light.ambient, light.diffuse, light.specular = (ambient, 1, 0), (1 - ambient, 0, 0), (0, 0, 0)
            light.dir = direction
            self._canvas.draw(self._pixels)
            sharp = cv2.merge(self._codes.separate(self._pixels, self._size, highlights=False))
            layers[index] = smooth(sharp * shown, scene.blur)
        return layers

    def pictures(self, scene: Scene, poses: np.ndarray) -> np.ndarray:
        return scene.paint(self.layers(scene, poses))

    def close(self) -> None:
        self._canvas.close()


def smooth(picture: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur whose deviation is `sigma` even where that is under a pixel."""
    if sigma < 0.01:
        return picture
    if sigma < 0.57:  # Sampling so narrow a bell would make it narrower still.
        taps = np.array([sigma**2 / 2, 1 - sigma**2, sigma**2 / 2])
    else:
        taps = cv2.getGaussianKernel(2 * round(3 * sigma) + 1, sigma)
    return cv2.sepFilter2D(picture, -1, taps, taps).reshape(picture.shape)


def smooth_each(pictures: np.ndarray, sigma: float) -> np.ndarray:
    return np.array([smooth(picture, sigma) for picture in pictures])
