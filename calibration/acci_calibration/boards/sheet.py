"""A board laid out on paper, at true scale."""

from dataclasses import dataclass

import numpy as np

from acci_calibration.boards.board import MARKER_SHARE, Board, marker_cells, marker_dictionary
from acci_calibration.errors import CalibrationError

PAPERS = {
    "a4": (297, 210),
    "a3": (420, 297),
    "a2": (594, 420),
    "a1": (841, 594),
    "a0": (1189, 841),
    "letter": (279.4, 215.9),
    "tabloid": (431.8, 279.4),
}
_MARGIN_MM = 14
_RULER_MM = 100

Rectangle = tuple[float, float, float, float]


@dataclass(frozen=True)
class Sheet:
    """Lengths are millimetres from the top left corner."""

    paper: str
    width: float
    height: float
    black: list[Rectangle]
    """Left, top, width and height."""
    caption: str
    caption_at: tuple[float, float]


def lay_out(
    board: Board, paper: str | None = None, dictionary: str = "5x5_1000", legacy: bool = False
) -> Sheet:
    """Centre `board` on `paper`, by default the smallest A size that holds it."""
    side = board.square * 1000
    columns, rows = board.squares
    paper, width, height = _choose_paper(paper, columns * side, rows * side)
    left, top = (width - columns * side) / 2, (height - rows * side) / 2
    starts_white = legacy and rows % 2 == 0
    squares = [(x, y, 1.0, 1.0) for x, y in marker_cells(board.squares, not starts_white)]
    if board.charuco:
        squares += _marker_bits(marker_cells(board.squares, starts_white), dictionary)
    black = [(left + x * side, top + y * side, w * side, h * side) for x, y, w, h in squares]
    black.append((_MARGIN_MM, height - 7, _RULER_MM, 0.6))
    kind = "charuco" if board.charuco else "chessboard"
    caption = (
        f"--board {kind} --size {board.label} --square {board.square:g}. The line is {_RULER_MM} mm long."
    )
    return Sheet(paper, width, height, black, caption, (_MARGIN_MM, height - 8))


def _choose_paper(paper: str | None, width: float, height: float) -> tuple[str, float, float]:
    if paper is not None and paper.lower() not in PAPERS:
        raise CalibrationError(f"There is no paper {paper}. Choose from: {', '.join(PAPERS)}.")
    for name in [paper.lower()] if paper else PAPERS:
        across, down = PAPERS[name] if width >= height else PAPERS[name][::-1]
        if width + 2 * _MARGIN_MM <= across and height + 2 * _MARGIN_MM <= down:
            return name.title(), across, down
    raise CalibrationError(
        f"The board is {width:g} x {height:g} mm, too large for {(paper or 'a0').title()} paper with its "
        "margins. Choose a smaller --square or --size, or a larger --paper."
    )


def _marker_bits(cells: np.ndarray, name: str) -> list[Rectangle]:
    """The markers' black bits, measured in squares."""
    dictionary = marker_dictionary(name)
    if len(cells) > len(dictionary.bytesList):
        raise CalibrationError(
            f"The board needs {len(cells)} markers and {name} has {len(dictionary.bytesList)}. Use 5x5_1000."
        )
    bits = dictionary.markerSize + 2
    bit = MARKER_SHARE / bits
    return [
        (left + x * bit, top + y * bit, bit, bit)
        for marker, (left, top) in enumerate(cells + (1 - MARKER_SHARE) / 2)
        for y, x in np.argwhere(dictionary.generateImageMarker(marker, bits) == 0)
    ]
