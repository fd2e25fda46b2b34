"""The map from a real camera's frames to the training camera's.

Each training pixel is the mean of the frame over its footprint, a box with fractional edges. A summed-area
table gives that mean from four samples, whatever the size of the box, so every source pixel counts.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from acci_calibration.camera import CameraModel

# OpenCV 4 samples on a grid of 1/32 pixel. Edges on that grid give the same result in every version.
_STEPS_PER_PIXEL = 32
# Above this many training pixels, a float32 table's rounding would reach half a grey level.
_FLOAT32_PIXELS = 96 * 96
# Up to this many source pixels a training pixel, OpenCV's area resize gives a plain crop's means sooner.
_RESIZE_IS_FASTER = 4
_FAR_PIXELS = 1e12


@dataclass(frozen=True)
class TrainingCamera:
    """The ideal pinhole camera that a policy was trained on."""

    width: int
    height: int
    fovy_deg: float

    def corner_rays(self) -> np.ndarray:
        """Directions (height + 1, width + 1, 3) through the corners of its pixels."""
        focal = self.height / 2 / math.tan(math.radians(self.fovy_deg) / 2)
        down, across = np.mgrid[: self.height + 1, : self.width + 1]
        return np.dstack([across - self.width / 2, down - self.height / 2, np.full(down.shape, focal)])


class FrameMap:
    """Turns RGB frames of one size into what the training camera would have seen.

    Without a `camera`, that is the frame's centre at the training aspect. What the lens cannot see is black,
    and `missing` is its share of the view. An instance reuses a buffer, so it serves one thread.
    """

    def __init__(
        self, training: TrainingCamera, frame_size: tuple[int, int], camera: CameraModel | None = None
    ) -> None:
        self.frame_size = frame_size
        self._size = training.width, training.height
        corners = _footprint_corners(training, frame_size, camera)
        low, high = _boxes(corners)
        area = np.prod(high - low, axis=-1)
        low, high = np.clip(low, 0, frame_size), np.clip(high, 0, frame_size)
        inside = np.prod(high - low, axis=-1)
        seen = _around_centre(_unfolded(corners)) & (inside > 0)
        coverage = np.divide(inside, area, out=np.zeros_like(area), where=seen)
        self.missing = round(1 - float(coverage.mean()), 6)

        low = np.minimum(np.round(low * _STEPS_PER_PIXEL), np.multiply(frame_size, _STEPS_PER_PIXEL) - 1)
        high = np.maximum(np.round(high * _STEPS_PER_PIXEL), low + 1)
        low, high = low / _STEPS_PER_PIXEL, high / _STEPS_PER_PIXEL
        left, top = np.floor(low.min(axis=(0, 1))).astype(int)
        right, bottom = np.ceil(high.max(axis=(0, 1))).astype(int)
        self._crop = np.s_[top:bottom, left:right]
        on_pixel_edges = (*low[0, 0], *high[-1, -1]) == (left, top, right, bottom)
        shrink = (bottom - top) / training.height
        self._resize_suffices = camera is None and on_pixel_edges and 1 <= shrink <= _RESIZE_IS_FASTER
        (x0, y0), (x1, y1) = (np.moveaxis(edge - (left, top), -1, 0) for edge in (low, high))
        self._sample_x = np.vstack([x1, x0, x1, x0]).astype(np.float32)
        self._sample_y = np.vstack([y1, y1, y0, y0]).astype(np.float32)

        precise = coverage.size > _FLOAT32_PIXELS
        self._depth, number = (cv2.CV_64F, np.float64) if precise else (cv2.CV_32F, np.float32)
        self._table: np.ndarray = np.zeros((bottom - top + 1, right - left + 1, 3), number)
        self._gain: np.ndarray = np.dstack([coverage / np.prod(high - low, axis=-1)] * 3).astype(number)

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        if self._resize_suffices:
            return cv2.resize(rgb[self._crop], self._size, interpolation=cv2.INTER_AREA)
        table = cv2.integral(rgb[self._crop], self._table, self._depth)
        samples = cv2.remap(
            table, self._sample_x, self._sample_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        bottom_right, bottom_left, top_right, top_left = samples.reshape(4, *self._gain.shape)
        return cv2.multiply(
            (bottom_right - bottom_left) - (top_right - top_left), self._gain, dtype=cv2.CV_8U
        )


def _footprint_corners(
    training: TrainingCamera, frame_size: tuple[int, int], camera: CameraModel | None
) -> np.ndarray:
    """Where the training pixels' corners fall in the frame, measured from the frame's own corner."""
    rays = training.corner_rays()
    if camera is not None:
        # A mistyped coefficient can overflow. Such corners are simply far outside the frame.
        with np.errstate(all="ignore"):
            pixels = camera.scaled_to(frame_size).project(rays) + 0.5
        return np.nan_to_num(pixels, nan=_FAR_PIXELS).clip(-_FAR_PIXELS, _FAR_PIXELS)
    scale = min(frame_size[0] / training.width, frame_size[1] / training.height)
    return rays[..., :2] * scale + np.divide(frame_size, 2)


def _boxes(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each footprint as an upright box through the middles of its edges: (left, top) and (right, bottom)."""
    x = (corners[:-1, :, 0] + corners[1:, :, 0]) / 2
    y = (corners[:, :-1, 1] + corners[:, 1:, 1]) / 2
    return np.dstack([x[:, :-1], y[:-1]]), np.dstack([x[:, 1:], y[1:]])


def _unfolded(corners: np.ndarray) -> np.ndarray:
    """False where a distortion polynomial, beyond the lens's real view, has turned back on itself."""
    across, down = np.diff(corners, axis=1)[:-1], np.diff(corners, axis=0)[:, :-1]
    upright = across[..., 0] * down[..., 1] > across[..., 1] * down[..., 0]
    return upright & (across[..., 0] > 0) & (down[..., 1] > 0)


def _around_centre(mask: np.ndarray) -> np.ndarray:
    """The part of `mask` that is joined to its centre. A polynomial that turns twice makes other parts."""
    _, labels = cv2.connectedComponents(mask.astype(np.uint8))
    return mask & (labels == labels[mask.shape[0] // 2, mask.shape[1] // 2])
