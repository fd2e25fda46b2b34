"""Pictures through a known lens, to check a calibration against the truth."""

from collections.abc import Iterator

import cv2
import numpy as np

from acci_calibration.boards.board import Board
from acci_calibration.camera import CameraModel
from acci_calibration.pose import Pose

# Rays are solved on a grid of this pitch, in pixels, and interpolated between.
_GRID = 4
_WALL = 150


class SimulatedCamera:
    """Each pixel is the mean of `samples` by `samples` rays."""

    def __init__(self, camera: CameraModel, samples: int = 2) -> None:
        self.camera = camera
        down, across = np.mgrid[-1 : camera.height // _GRID + 2, -1 : camera.width // _GRID + 2]
        coarse = camera.unproject((np.dstack([across, down]) + 0.5) * _GRID - 0.5)[..., :2].astype(np.float32)
        pitch = _GRID * samples
        fine = cv2.resize(coarse, None, fx=pitch, fy=pitch, interpolation=cv2.INTER_LINEAR)
        self.rays = fine[pitch:, pitch:][: camera.height * samples, : camera.width * samples].copy()
        """Where each ray crosses the plane at a depth of 1."""

    def film(self, picture: np.ndarray, homography: np.ndarray, surround: int = _WALL) -> np.ndarray:
        """The camera's view of a flat `picture`, given the homography from rays to its pixels."""
        x, y = cv2.split(cv2.perspectiveTransform(self.rays, homography))
        fine = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderValue=(surround,) * 3)
        return cv2.resize(fine, self.camera.size, interpolation=cv2.INTER_AREA)

    def photograph(self, sheet: np.ndarray, pixels_per_metre: float, pose: Pose) -> np.ndarray:
        """The camera's view of a printed `sheet` whose centre is at `pose` in the optical frame."""
        height, width = sheet.shape[:2]
        to_sheet = np.diag([pixels_per_metre, pixels_per_metre, 1.0])
        to_sheet[:2, 2] = (width - 1) / 2, (height - 1) / 2
        to_rays = np.column_stack([pose.rotation[:, :2], pose.position])
        return self.film(sheet, to_sheet @ np.linalg.inv(to_rays))


def varied_poses(camera: CameraModel, board: Board, seed: int = 0) -> Iterator[Pose]:
    """Endless poses of a board held tilted, all over the picture and wholly inside it."""
    random = np.random.default_rng(seed)
    while True:
        ray = camera.unproject(random.uniform(0.15, 0.85, 2) * camera.size)
        ray /= np.linalg.norm(ray)
        distance = max(board.squares) * board.square * camera.fy / camera.height / random.uniform(0.5, 0.9)
        turn = np.cross((0, 0, 1), ray) + random.uniform(-0.55, 0.55, 3)
        pose = Pose(cv2.Rodrigues(turn)[0], distance * ray)
        with_border = board.corners * (1 + 3 / min(board.size))
        pixels = camera.project(with_border @ pose.rotation.T + pose.position)
        if (pixels > 0).all() and (pixels < camera.size).all():
            yield pose
