"""A board, and one picture's view of it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from acci_calibration.errors import CalibrationError

MARKER_SHARE = 0.75
"""The side of a printed marker, as a share of its square's."""

# A square's side in metres. A number outside this range was meant in another unit.
_SMALLEST_SQUARE, _LARGEST_SQUARE = 0.0001, 0.9


@dataclass(frozen=True)
class Board:
    """As in OpenCV and ROS, a chessboard's size counts inner corners and a ChArUco board's counts squares."""

    size: tuple[int, int]
    square: float
    """The side of a square, in metres."""
    charuco: bool = False

    def __post_init__(self) -> None:
        if min(self.size) < 3 or max(self.size) > 40:
            raise CalibrationError(f"A board's --size runs from 3x3 to 40x40, not {self.label}.")
        if not (math.isfinite(self.square) and _SMALLEST_SQUARE <= self.square <= _LARGEST_SQUARE):
            raise CalibrationError(
                f"--square is a side in metres, as in 0.025 for 25 mm, not {self.square:g}."
            )

    @property
    def label(self) -> str:
        return f"{self.size[0]}x{self.size[1]}"

    @property
    def squares(self) -> tuple[int, int]:
        return self.size if self.charuco else (self.size[0] + 1, self.size[1] + 1)

    @property
    def corners(self) -> np.ndarray:
        """The inner corners (n, 3), row by row, in metres from the centre: x right, y down."""
        columns, rows = self.squares
        y, x = np.mgrid[1:rows, 1:columns].reshape(2, -1)
        return np.column_stack([x - columns / 2, y - rows / 2, 0 * x]) * self.square


@dataclass(frozen=True, eq=False)
class View:
    name: str
    points: np.ndarray
    """The corners that were found (n, 3), as in `Board.corners`."""
    pixels: np.ndarray
    """Where they were found (n, 2)."""


def marker_cells(squares: tuple[int, int], starts_white: bool) -> np.ndarray:
    """The (column, row) of each ChArUco marker, by id.

    Before version 4.6, OpenCV began a board with a white square if it had an even number of rows.
    """
    row, column = np.mgrid[: squares[1], : squares[0]].reshape(2, -1)
    return np.column_stack([column, row])[(column + row) % 2 != starts_white]


def marker_dictionary(name: str) -> cv2.aruco.Dictionary:
    """`name` is OpenCV's, such as 5x5_100 or DICT_5X5_100."""
    number = getattr(cv2.aruco, "DICT_" + name.upper().removeprefix("DICT_"), None)
    if number is None:
        raise CalibrationError(f"There is no marker dictionary {name}. Try 4x4_50, 5x5_100 or 6x6_250.")
    return cv2.aruco.getPredefinedDictionary(number)
