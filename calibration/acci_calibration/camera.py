"""A real camera's intrinsics. Pixel centres lie at whole coordinates, as in OpenCV and ROS."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from acci_calibration.errors import CalibrationError
from acci_calibration.limits import oversize

_PINHOLE_NAMES = {"", "none", "pinhole", "plumb_bob", "rational_polynomial", "radtan", "radial-tangential"}
_FISHEYE_NAMES = {"equidistant", "equi", "fisheye", "kannala_brandt"}
_PINHOLE_LENGTHS = (5, 8, 12, 14)
_NEWTON_STEPS, _NUDGE = 20, 1e-6


@dataclass(frozen=True)
class CameraModel:
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0,) * 5
    """In OpenCV's order: 5, 8, 12 or 14 coefficients, or 4 for a fisheye."""
    fisheye: bool = False
    skew: float = 0.0

    def __post_init__(self) -> None:
        if self.width <= 0 or self.height <= 0:
            raise CalibrationError(f"The image size must be positive, not {self.width}x{self.height}.")
        if fault := oversize(self.width, self.height):
            raise CalibrationError(f"The image size {fault}.")
        if not np.isfinite([self.fx, self.fy, self.cx, self.cy, self.skew, *self.distortion]).all():
            raise CalibrationError("The calibration holds NaN or infinity. Calibrate the camera again.")
        if self.fx <= 0 or self.fy <= 0:
            raise CalibrationError(f"Focal lengths must be positive, not {self.fx:g} and {self.fy:g}.")
        if len(self.distortion) not in ((4,) if self.fisheye else _PINHOLE_LENGTHS):
            raise CalibrationError(
                f"{len(self.distortion)} distortion coefficients do not fit the model: "
                "a fisheye has 4, any other lens 5, 8, 12 or 14."
            )

    @classmethod
    def from_camera_info(
        cls,
        width: int,
        height: int,
        distortion_model: str,
        d: ArrayLike,
        k: ArrayLike,
        binning: tuple[int, int] = (0, 0),
        roi: tuple[int, int, int, int] = (0, 0, 0, 0),
    ) -> "CameraModel | None":
        """The model of the frames that a `CameraInfo` describes, or None if it is uncalibrated.

        `binning` is (binning_x, binning_y) and `roi` is (x_offset, y_offset, width, height); zeros mean none.
        """
        matrix = np.asarray(k, float).ravel()
        if matrix.size != 9:
            raise CalibrationError(f"A camera matrix has 9 numbers, not {matrix.size}.")
        # ROS marks an uncalibrated camera by K[0] = 0; some drivers send the identity instead.
        if matrix[0] == 0 or np.array_equal(matrix, np.eye(3).ravel()):
            return None
        if matrix[[3, 6, 7]].any():
            raise CalibrationError("The camera matrix must read fx 0 cx, 0 fy cy, 0 0 1. Is it transposed?")
        fx, skew, cx, _, fy, cy, *_ = matrix.tolist()
        distortion, fisheye = _read_distortion(distortion_model, np.asarray(d, float).ravel().tolist())
        model = cls(int(width), int(height), fx, fy, cx, cy, distortion, fisheye, skew)
        left, top, kept_width, kept_height = map(int, roi)
        if kept_width and kept_height:
            model = replace(model, width=kept_width, height=kept_height, cx=cx - left, cy=cy - top)
        across, down = (max(1, int(factor)) for factor in binning)
        return model._scaled((model.width // across, model.height // down), 1 / across, 1 / down)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, self.skew, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @property
    def distortion_model(self) -> str:
        """The name that ROS gives it."""
        if self.fisheye:
            return "equidistant"
        return "plumb_bob" if len(self.distortion) == 5 else "rational_polynomial"

    def scaled_to(self, size: tuple[int, int]) -> "CameraModel":
        """The same camera with its frames resized to (width, height), which must keep the aspect."""
        width, height = size
        across, down = width / self.width, height / self.height
        # Either side may have been rounded to a whole pixel, as in 854x480 from 1280x720.
        if abs(across - down) * min(self.size) >= max(1, across):
            raise CalibrationError(
                f"The calibration is for {self.width}x{self.height} and the frames are {width}x{height}. "
                "The aspect differs, so the sensor is cropped in an unknown way. "
                f"Calibrate at {width}x{height}, or run the camera at {self.width}x{self.height}."
            )
        return self._scaled((width, height), across, down)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) of points (..., 3) in front of the camera, in its optical frame."""
        flat = np.asarray(points, float).reshape(-1, 1, 3)
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        bent = project(flat, np.zeros(3), np.zeros(3), np.eye(3), np.array(self.distortion))[0]
        return bent.reshape(*points.shape[:-1], 2) @ self.matrix[:2, :2].T + (self.cx, self.cy)

    def unproject(self, pixels: np.ndarray) -> np.ndarray:
        """The points (..., 3) at a depth of 1 that land on pixels (..., 2), by Newton's method.

        OpenCV's own inverse stops after five fixed-point steps, which is pixels short on a wide lens.
        """
        flat = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        rays = np.concatenate([flat, np.ones_like(flat[..., :1])], axis=-1)
        for _ in range(_NEWTON_STEPS):
            landed = self.project(rays)
            if np.abs(pixels - landed).max() < 1e-6:
                break
            slopes = np.stack([self.project(rays + _NUDGE * axis) - landed for axis in np.eye(3)[:2]], -1)
            rays[..., :2] += np.linalg.solve(slopes / _NUDGE, (pixels - landed)[..., None])[..., 0]
        return rays

    def _scaled(self, size: tuple[int, int], across: float, down: float) -> "CameraModel":
        if math.isclose(across, 1) and math.isclose(down, 1):
            return self
        return replace(
            self,
            width=size[0],
            height=size[1],
            fx=self.fx * across,
            fy=self.fy * down,
            cx=(self.cx + 0.5) * across - 0.5,
            cy=(self.cy + 0.5) * down - 0.5,
            skew=self.skew * across,
        )


def _read_distortion(name: str, values: list[float]) -> tuple[tuple[float, ...], bool]:
    """The coefficients at a length that OpenCV takes, and whether they are a fisheye's.

    Drivers label long vectors `plumb_bob` and pad short ones with zeros, so the name gives only the family.
    """
    fisheye = name.strip().lower() in _FISHEYE_NAMES
    if not fisheye and name.strip().lower() not in _PINHOLE_NAMES:
        raise CalibrationError(
            f"The distortion model {name!r} is not supported, only plumb_bob (radtan), rational_polynomial "
            "and equidistant (fisheye). Calibrate with `robot-acci calibrate intrinsics`."
        )
    used = len(np.trim_zeros(values, "b"))
    length = next((length for length in ((4,) if fisheye else _PINHOLE_LENGTHS) if length >= used), used)
    return tuple((values + [0.0] * length)[:length]), fisheye
