"""One least-squares fit of a lens model to views, and its uncertainty."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from acci_calibration.boards.board import View
from acci_calibration.camera import CameraModel
from acci_calibration.errors import CalibrationError

Lens = Literal["pinhole", "rational", "fisheye"]

_COEFFICIENTS = {"pinhole": 5, "rational": 8, "fisheye": 4}
# Focal lengths to start from, as shares of the picture's longer side. A wide lens has false minima.
_FOCAL_GUESSES = (0.8, 0.4, 0.25, 2.0)
_CONVERGED_PIXELS = 0.4
_CRITERIA = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 60, 1e-9)


@dataclass(frozen=True, eq=False)
class Solution:
    camera: CameraModel
    views: list[View]
    rotations: np.ndarray
    """With `translations`, each view's board in the optical frame: (views, 3) rotation vectors."""
    translations: np.ndarray
    errors: np.ndarray
    """Each view's RMS reprojection error, in pixels."""

    @property
    def rms(self) -> float:
        return math.sqrt(np.average(self.errors**2, weights=[len(view.points) for view in self.views]))

    @property
    def tilt_spread_deg(self) -> float:
        """The widest angle between two of the boards."""
        normals = np.array([cv2.Rodrigues(rotation)[0][:, 2] for rotation in self.rotations])
        return math.degrees(math.acos(min(1, np.abs(normals @ normals.T).min())))

    def uncertainty(self) -> np.ndarray:
        """The standard deviations of fx, fy, cx and cy, with the poses and the distortion left free."""
        blocks = []
        for view, rotation, translation in zip(self.views, self.rotations, self.translations):
            by_lens, by_pose = _jacobians(self.camera, view, rotation, translation)
            blocks.append(by_lens - by_pose @ np.linalg.lstsq(by_pose, by_lens, rcond=None)[0])
        jacobian = np.vstack(blocks)
        freedom = len(jacobian) - jacobian.shape[1] - 6 * len(self.views)
        noise = self.rms * math.sqrt(len(jacobian) / 2 / max(freedom, 1))
        return noise * np.linalg.norm(np.linalg.pinv(jacobian)[:4], axis=1)


def solve(views: list[View], size: tuple[int, int], lens: Lens) -> Solution:
    solutions = []
    for guess in _FOCAL_GUESSES:
        # A start that diverges ends in OpenCV's assertions, or in numbers that are no camera.
        with suppress(cv2.error, CalibrationError):
            solutions.append(_solve_from(guess * max(size), views, size, lens))
            if solutions[-1].rms < _CONVERGED_PIXELS:
                break
    if not solutions:
        raise CalibrationError(
            f"No {lens} model fits these views. Take more, with the board tilted in several directions, "
            "or try another --model."
        )
    return min(solutions, key=lambda solution: solution.rms)


def _solve_from(focal: float, views: list[View], size: tuple[int, int], lens: Lens) -> Solution:
    points = [view.points[None].astype(np.float32) for view in views]
    pixels = [view.pixels[None].astype(np.float32) for view in views]
    start = CameraModel(*size, focal, focal, (size[0] - 1) / 2, (size[1] - 1) / 2).matrix
    calibrate = cv2.fisheye.calibrate if lens == "fisheye" else cv2.calibrateCamera
    if lens == "fisheye":
        # OpenCV 5 moved these flags out of cv2.fisheye, and renumbered them.
        names = cv2 if hasattr(cv2, "CALIB_FIX_SKEW") else cv2.fisheye
        flags = names.CALIB_USE_INTRINSIC_GUESS | names.CALIB_RECOMPUTE_EXTRINSIC | names.CALIB_FIX_SKEW
    else:
        flags = cv2.CALIB_USE_INTRINSIC_GUESS | (cv2.CALIB_RATIONAL_MODEL if lens == "rational" else 0)
    _, matrix, distortion, turns, moves = calibrate(
        points, pixels, size, start, np.zeros(_COEFFICIENTS[lens]), flags=flags, criteria=_CRITERIA
    )
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    coefficients = tuple(distortion.ravel()[: _COEFFICIENTS[lens]].tolist())
    camera = CameraModel(*size, fx, fy, cx, cy, coefficients, lens == "fisheye")
    rotations, translations = np.array(turns).reshape(-1, 3), np.array(moves).reshape(-1, 3)
    errors = [
        reprojection_error(camera, view, cv2.Rodrigues(rotation)[0], translation)
        for view, rotation, translation in zip(views, rotations, translations)
    ]
    return Solution(camera, views, rotations, translations, np.array(errors))


def reprojection_error(
    camera: CameraModel, view: View, rotation: np.ndarray, translation: np.ndarray
) -> float:
    """RMS pixels, for the board at a rotation matrix and translation in the optical frame."""
    offsets = camera.project(view.points @ rotation.T + translation) - view.pixels
    return math.sqrt((offsets**2).sum(axis=1).mean())


def _jacobians(
    camera: CameraModel, view: View, rotation: np.ndarray, translation: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Derivatives of a view's pixels by (fx, fy, cx, cy, distortion), and by its pose."""
    project = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
    _, jacobian = project(
        view.points[None], rotation, translation, camera.matrix, np.array(camera.distortion)
    )
    return (jacobian[:, :8], jacobian[:, 8:14]) if camera.fisheye else (jacobian[:, 6:], jacobian[:, :6])
