"""Looking for a board in a run of pictures."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from acci_calibration.boards.board import Board, View
from acci_calibration.boards.charuco import CharucoFinder
from acci_calibration.boards.chessboard import ChessboardFinder
from acci_calibration.errors import CalibrationError


@dataclass(frozen=True)
class Sightings:
    image_size: tuple[int, int]
    views: list[View]
    without_board: list[str]
    other_size: list[str]
    """Pictures that show the board but are not of `image_size`, the size that most of them have."""


def find_views(pictures: Iterable[tuple[str, np.ndarray]], board: Board) -> Sightings:
    """Search named grey pictures. At least one must show the board."""
    finder = CharucoFinder(board) if board.charuco else ChessboardFinder(board)
    views: dict[tuple[int, int], list[View]] = defaultdict(list)
    without_board = []
    for name, gray in pictures:
        if view := finder.find(name, gray):
            views[gray.shape[1], gray.shape[0]].append(view)
        else:
            without_board.append(name)
    finder.check_size()
    if not views:
        wanted, cure = (
            (
                f"ChArUco board of {board.label} squares",
                "For a board without markers, use --board chessboard.",
            )
            if board.charuco
            else (
                f"chessboard with {board.label} inner corners",
                "--size counts the points where four squares meet, and all of them must be in view. "
                "For a board with markers, use --board charuco.",
            )
        )
        raise CalibrationError(
            f"No {wanted} was found in {len(without_board)} picture(s). {cure} "
            "The board must be sharp, evenly lit and not too small in the picture."
        )
    size = max(views, key=lambda size: len(views[size]))
    others = [view.name for other, found in views.items() if other != size for view in found]
    return Sightings(size, views[size], without_board, others)
