"""Noise, blur and brightness, measured from the pixels. Unlike an encoder's slots, these do not saturate."""

import cv2
import numpy as np

GAUGES = NOISE, BLUR, BRIGHTNESS = "frame.noise", "frame.blur", "frame.brightness"

_BLOCKS, _BUSIEST_BLOCKS, _BRIGHTEST_VALUES = 8, 6, 24
_SCALES_PX = 0.7, 1.4, 2.8
# Passes white noise at its own strength, and nothing of an upright or level edge.
_GRAIN = np.outer([1, -2, 1], [1, -2, 1]).astype(np.float32) / 6


def measure(frame: np.ndarray, previous: np.ndarray | None) -> tuple[float, float, float]:
    """The `GAUGES` of a uint8 frame at the training size, given the frame before it.

    Noise and brightness are in grey levels. Blur is the ratio of coarse to fine detail where there is most,
    which rises in step with the blur's width.
    """
    pixels = frame.astype(np.float32)
    smooth, fine, coarse = _bands(pixels)
    grain = np.median(_energy(cv2.filter2D(pixels, -1, _GRAIN)))
    fine_noise = coarse_noise = 0.0
    if previous is not None:
        # Texture passes for grain, and motion for flicker, so the lesser of the two is the noise.
        flicker = (pixels - previous) * np.float32(0.5**0.5)
        grain = min(grain, np.median(_energy(flicker - flicker.mean())))
        fine_noise, coarse_noise = (float(np.median(_energy(band))) for band in _bands(flicker)[1:])
    fine_detail, coarse_detail = (_mean_of_largest(_energy(band), _BUSIEST_BLOCKS) for band in (fine, coarse))
    # The busiest blocks hold more than their share of noise. The rest keeps the ratio finite if that is all.
    fine_detail = max(fine_detail - 1.2 * fine_noise, 0) + 0.15 * fine_noise + 0.01
    softness = (max(coarse_detail - coarse_noise, 0) / fine_detail) ** 0.5
    # sensor.noise is stated at twice the training resolution, and averaging four pixels halves it.
    return 2 * float(grain) ** 0.5, softness, _mean_of_largest(smooth, _BRIGHTEST_VALUES)


def _bands(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The picture smoothed a little, its fine detail, and its coarse detail."""
    first, second, third = (cv2.GaussianBlur(pixels, (0, 0), scale) for scale in _SCALES_PX)
    return first, first - second, second - third


def _energy(values: np.ndarray) -> np.ndarray:
    """The mean square in each block."""
    return cv2.resize(values * values, (_BLOCKS, _BLOCKS), interpolation=cv2.INTER_AREA).mean(axis=2)


def _mean_of_largest(values: np.ndarray, count: int) -> float:
    return float(np.partition(values.ravel(), -count)[-count:].mean())
