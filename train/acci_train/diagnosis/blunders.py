"""Faults of wiring and mounting. They are not randomized, and are named and priced as factors are."""

import numpy as np

MIRRORED, FLIPPED, UPSIDE_DOWN = "image.mirrored", "image.flipped", "image.upside_down"
ORIENTATIONS = MIRRORED, FLIPPED, UPSIDE_DOWN
SWAPPED, COVERED, RATE = "image.channels", "view.covered", "camera.rate"

_AXES = {None: (), MIRRORED: (-1,), FLIPPED: (-2,), UPSIDE_DOWN: (-2, -1)}


def reorient(pictures: np.ndarray, blunder: str | None, channels: bool = True) -> np.ndarray:
    """Commits or undoes a blunder of orientation, on pictures (..., height, width[, channels])."""
    return np.ascontiguousarray(np.flip(pictures, tuple(axis - channels for axis in _AXES[blunder])))
