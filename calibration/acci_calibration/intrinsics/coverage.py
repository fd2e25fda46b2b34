"""Where in the picture a calibration has evidence."""

import cv2
import numpy as np

from acci_calibration.intrinsics.solve import Solution

_COLUMNS, _ROWS = 8, 6
_DRAWING_WIDTH = 960
_EMPTY, _COVERED, _LINE, _CORNER = (200, 205, 250), (255, 255, 255), (205, 205, 205), (150, 80, 20)


def covered_cells(solution: Solution) -> np.ndarray:
    """For a coarse grid over the picture, whether each cell holds a corner."""
    x, y = np.vstack([view.pixels for view in solution.views]).T
    width, height = solution.camera.size
    return np.histogram2d(y, x, bins=(_ROWS, _COLUMNS), range=((0, height), (0, width)))[0] > 0


def draw_coverage(solution: Solution) -> bytes:
    """A PNG of every corner and each view's outline, on a grid whose empty cells are red."""
    scale = _DRAWING_WIDTH / solution.camera.width
    size = _DRAWING_WIDTH, round(solution.camera.height * scale)
    cells = np.where(covered_cells(solution)[..., None], _COVERED, _EMPTY).astype(np.uint8)
    picture = cv2.resize(cells, size, interpolation=cv2.INTER_NEAREST)
    corners = [np.round(view.pixels * scale).astype(np.int32) for view in solution.views]
    cv2.polylines(picture, [cv2.convexHull(view) for view in corners], True, _LINE, 1, cv2.LINE_AA)
    for corner in np.vstack(corners).tolist():
        cv2.circle(picture, corner, 2, _CORNER, cv2.FILLED, cv2.LINE_AA)
    return cv2.imencode(".png", picture)[1].tobytes()
