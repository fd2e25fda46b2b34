"""Choosing the views to calibrate from, and refusing a result that they do not determine."""

import math
from dataclasses import dataclass

import numpy as np

from acci_calibration.boards.board import View
from acci_calibration.errors import CalibrationError
from acci_calibration.intrinsics.solve import Lens, Solution, solve

FEWEST_VIEWS = 5
_MOST_VIEWS = 40
_LEAST_TILT_DEG = 10
_MOST_FOCAL_DOUBT = 0.02
_OUTLIER_RATIO = 3
# Shares of the picture's diagonal. At 640x480 they are 12, 0.4 and 2 pixels.
_SAME_VIEW, _NEVER_AN_OUTLIER, WORST_RMS = 0.015, 0.0005, 0.0025

_ADVICE = "Take 10 to 20 views, near and far, in every part of the picture, tilted about 30° each way."


@dataclass(frozen=True)
class Calibration:
    solution: Solution
    outliers: dict[str, float]
    """The views that were dropped, with their errors in pixels."""


def calibrate(views: list[View], size: tuple[int, int], lens: Lens = "pinhole") -> Calibration:
    diagonal = math.hypot(*size)
    if len(views) < FEWEST_VIEWS:
        raise CalibrationError(
            f"Too few views: the board was found in {len(views)}, and {FEWEST_VIEWS} are the least. {_ADVICE}"
        )
    varied = _most_varied(views, _SAME_VIEW * diagonal)
    if len(varied) < FEWEST_VIEWS:
        raise CalibrationError(
            f"The {len(views)} views are too similar: they show the board in {len(varied)} position(s), "
            f"and {FEWEST_VIEWS} are the least. {_ADVICE}"
        )
    solution, outliers = solve(varied, size, lens), {}
    # One at a time, since a bad view also raises the errors of the good ones.
    while len(solution.views) > FEWEST_VIEWS:
        worst = solution.views[solution.errors.argmax()]
        limit = max(_OUTLIER_RATIO * float(np.median(solution.errors)), _NEVER_AN_OUTLIER * diagonal)
        if solution.errors.max() <= limit:
            break
        outliers[worst.name] = float(solution.errors.max())
        solution = solve([view for view in solution.views if view is not worst], size, lens)
    _check(solution, diagonal)
    return Calibration(solution, outliers)


def _check(solution: Solution, diagonal: float) -> None:
    if not solution.rms <= WORST_RMS * diagonal:
        raise CalibrationError(
            f"The model misses the corners by {solution.rms:.1f} px RMS. For a wide lens, try --model "
            "rational or fisheye. Otherwise check that the board is flat, and that zoom and focus are fixed."
        )
    if solution.tilt_spread_deg < _LEAST_TILT_DEG:
        raise CalibrationError(
            f"The views are too similar: the board's tilt varies by {solution.tilt_spread_deg:.0f}°, "
            f"which cannot tell focal length from distance. {_ADVICE}"
        )
    doubt = float((solution.uncertainty()[:2] / (solution.camera.fx, solution.camera.fy)).max())
    if not doubt <= _MOST_FOCAL_DOUBT:
        raise CalibrationError(
            f"The views are too few or too similar: they leave the focal length uncertain by {doubt:.0%}. "
            f"{_ADVICE}"
        )


def _most_varied(views: list[View], least_gap: float) -> list[View]:
    """Pick views farthest first, until those left are within `least_gap` pixels of one that was picked."""
    outlines = np.array([_outline(view) for view in views])
    picked: list[int] = []
    gaps = np.full(len(views), np.inf)
    while len(picked) < _MOST_VIEWS and gaps.max() > least_gap:
        picked.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.abs(outlines - outlines[picked[-1]]).max(axis=1))
    return [views[index] for index in sorted(picked)]


def _outline(view: View) -> np.ndarray:
    """How far the corners reach in eight directions, whichever end they were numbered from."""
    angles = np.arange(8) * np.pi / 4
    return (view.pixels @ np.array([np.cos(angles), np.sin(angles)])).max(axis=0)
