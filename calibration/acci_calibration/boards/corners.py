"""Sub-pixel corner positions."""

import cv2
import numpy as np

_CRITERIA = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 40, 0.001)


def refine_corners(gray: np.ndarray, pixels: np.ndarray, reach: float) -> np.ndarray:
    """Settle corners (n, 2) on the edges around them, looking `reach` times their least spacing away."""
    pixels = pixels.reshape(-1, 2).astype(np.float32)
    gaps = np.linalg.norm(pixels[:, None] - pixels, axis=-1)
    window = int(np.clip(reach * gaps[gaps > 0].min(), 2, 30))
    return cv2.cornerSubPix(gray, pixels, (window, window), (-1, -1), _CRITERIA).reshape(-1, 2).astype(float)
