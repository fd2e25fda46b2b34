"""Where a camera is, from its view of a board at a known place."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from acci_calibration.boards.board import Board, View
from acci_calibration.camera import CameraModel
from acci_calibration.errors import CalibrationError
from acci_calibration.intrinsics.solve import reprojection_error

_QUARTER_TURN = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
_TURN_OVER = np.diag([1, -1, -1])


@dataclass(frozen=True, eq=False)
class Pose:
    """A frame's axes (the columns of `rotation`) and origin, in its parent's frame."""

    rotation: np.ndarray
    position: np.ndarray

    def __matmul__(self, child: "Pose") -> "Pose":
        return Pose(self.rotation @ child.rotation, self.rotation @ child.position + self.position)

    def inverse(self) -> "Pose":
        return Pose(self.rotation.T, -self.rotation.T @ self.position)


def place_board(centre: ArrayLike, facing: ArrayLike, up: ArrayLike) -> Pose:
    """A board's pose from the directions that its printed side and its top edge point in."""
    back = -np.asarray(facing, float)
    right = np.cross(back, np.asarray(up, float))
    if np.linalg.norm(right) <= 1e-3 * np.linalg.norm(back) * np.linalg.norm(np.asarray(up, float)):
        raise CalibrationError("--facing and --up must be two directions at an angle to each other.")
    axes = np.column_stack([right, np.cross(back, right), back])
    return Pose(axes / np.linalg.norm(axes, axis=0), np.asarray(centre, float))


def locate_board(camera: CameraModel, board: Board, view: View, expected: Pose) -> tuple[Pose, float]:
    """The board in the camera's optical frame, and the fit's RMS error in pixels.

    A chessboard looks the same when turned, so it is given the turn that is nearest to `expected`.
    """
    rays = np.ascontiguousarray(camera.unproject(view.pixels)[:, :2])
    ideal = np.eye(3), np.zeros(5)
    _, turn, move = cv2.solvePnP(view.points, rays, *ideal, flags=cv2.SOLVEPNP_SQPNP)
    turn, move = cv2.solvePnPRefineLM(view.points, rays, *ideal, turn, move)
    rotation, position = cv2.Rodrigues(turn)[0], move.ravel()
    error = reprojection_error(camera, view, rotation, position)
    if not board.charuco:
        if rotation[:, 2] @ position < 0:
            rotation = rotation @ _TURN_OVER
        quarters = range(0, 4, 1 if board.size[0] == board.size[1] else 2)
        turned = [rotation @ np.linalg.matrix_power(_QUARTER_TURN, count) for count in quarters]
        rotation = max(turned, key=lambda candidate: np.trace(expected.rotation.T @ candidate))
    return Pose(rotation, position), error


def camera_factors(camera: Pose, focus_distance: float) -> dict[str, float]:
    """The factors of a camera whose pose is given in the nominal camera's optical frame.

    Right, up and further back are positive, in metres; so is clockwise from behind, in degrees.
    """
    right, _, axis = camera.rotation.T
    aim = camera.position + axis * (focus_distance - camera.position[2]) / axis[2]
    return {
        "camera.horizontal": float(aim[0]),
        "camera.vertical": float(-aim[1]),
        "camera.distance": float(-camera.position[2]),
        "camera.roll": math.degrees(math.atan2(right[1], right[0])),
    }
