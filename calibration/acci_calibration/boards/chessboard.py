"""Finding a chessboard, and working out its real size when the stated one is wrong."""

from collections import Counter

import cv2
import numpy as np

from acci_calibration.boards.board import Board, View
from acci_calibration.boards.corners import refine_corners
from acci_calibration.errors import CalibrationError

# Larger pictures are searched at this size first, which is faster and more reliable.
_SEARCH_SIDE = 1280
_QUICK = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK


class ChessboardFinder:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._pictures = self._found = 0
        self._samples: list[np.ndarray] = []

    def find(self, name: str, gray: np.ndarray) -> View | None:
        scale = min(1, _SEARCH_SIDE / max(gray.shape))
        small = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        found, pixels = cv2.findChessboardCorners(small, self._board.size, flags=_QUICK)
        if not found:
            found, pixels = cv2.findChessboardCornersSB(small, self._board.size)
        if not found and scale < 1:
            scale = 1
            found, pixels = cv2.findChessboardCorners(gray, self._board.size, flags=_QUICK)
        self._pictures += 1
        self._found += found
        # Pictures 1, 2, 4, 8 and so on: a few from all over a recording of any length.
        if self._pictures.bit_count() == 1 or (found and self._found == 1):
            self._samples.append(small)
        if not found:
            return None
        return View(name, self._board.corners, refine_corners(gray, (pixels + 0.5) / scale - 0.5, reach=0.3))

    def check_size(self) -> None:
        """Raise if the pictures show a board of another size. A search for a smaller one can find a part."""
        stated = tuple(sorted(self._board.size, reverse=True))
        sizes: Counter[tuple[int, int]] = Counter()
        for sample in self._samples:
            size = _measure(sample)
            if size == stated:
                return
            sizes.update([size] if size else [])
        if not sizes:
            return
        columns, rows = max(sizes, key=lambda size: (sizes[size], size))
        if not self._found or columns > stated[0] or rows > stated[1]:
            raise CalibrationError(
                f"The chessboard in view has {columns}x{rows} inner corners, not {self._board.label}. "
                f"Try --size {columns}x{rows}: it counts the points where four squares meet, and the whole "
                "board must be in view. For a board with markers, use --board charuco."
            )


def _measure(gray: np.ndarray) -> tuple[int, int] | None:
    """The inner corners of the largest chessboard in view, longer side first."""
    found, _, grid = cv2.findChessboardCornersSBWithMeta(gray, (3, 3), cv2.CALIB_CB_LARGER)
    if not found:
        return None
    # This search also sees small grids in clutter, so the other one has to agree.
    size = max(grid.shape), min(grid.shape)
    return size if cv2.findChessboardCorners(gray, size, flags=_QUICK)[0] else None
