"""Finding a ChArUco board. Its dictionary, marker size and pattern version are read from the pictures."""

from collections import Counter
from dataclasses import dataclass

import cv2
import numpy as np

from acci_calibration.boards.board import Board, View, marker_cells, marker_dictionary
from acci_calibration.boards.corners import refine_corners
from acci_calibration.errors import CalibrationError

# Each NxN_1000 begins with the markers of its smaller namesakes.
_DICTIONARIES = (
    *(f"{bits}x{bits}_1000" for bits in (5, 4, 6, 7)),
    *("aruco_original", "apriltag_36h11", "apriltag_36h10", "apriltag_25h9", "apriltag_16h5"),
    "aruco_mip_36h12",
)
_UNIT_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]], np.float32)
_FEWEST_LINKS = 6
_FEWEST_CORNERS = 6


@dataclass(frozen=True)
class _Markers:
    """One picture's markers, with a link from each to every marker on a diagonally adjacent square."""

    outlines: np.ndarray
    ids: np.ndarray
    links: np.ndarray
    """(n, 2) ids."""
    steps: np.ndarray
    """(n, 2) offsets along the links, in marker sides."""

    def agreement(self, columns: int, starts_white: bool) -> np.ndarray:
        """Which links a board of that layout has."""
        cells = marker_cells((columns, 2 * self.ids.max() // columns + 2), starts_white)
        return (cells[self.links[:, 1]] - cells[self.links[:, 0]] == np.sign(self.steps)).all(axis=1)


class CharucoFinder:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._dictionaries: tuple[str, ...] = _DICTIONARIES
        self._layouts: Counter[tuple[int, bool]] = Counter()
        """For each (columns, starts white), the links so far that fit it."""
        self._last_id = 0

    def find(self, name: str, gray: np.ndarray) -> View | None:
        seen = {dictionary: _detect(gray, dictionary) for dictionary in self._dictionaries}
        dictionary, markers = max(seen.items(), key=lambda item: len(item[1].links))
        if len(markers.links) < _FEWEST_LINKS:
            return None
        for layout in ((columns, white) for columns in range(3, 41) for white in (False, True)):
            self._layouts[layout] += int(markers.agreement(*layout).sum())
        columns, rows = self._board.size
        best = self._best_layout()
        fitting = markers.agreement(*best)
        if fitting.sum() < _FEWEST_LINKS:
            return None
        self._dictionaries = (dictionary,)
        self._last_id = max(self._last_id, int(markers.links[fitting].max()))
        if best[0] != columns or self._rows_seen() > rows:
            return None
        return self._interpolate(name, gray, markers, fitting, starts_white=best[1])

    def check_size(self) -> None:
        """Raise if the pictures show a board of another size."""
        if not self._last_id:
            return
        columns, rows = self._best_layout()[0], self._rows_seen()
        if columns != self._board.size[0] or rows > self._board.size[1]:
            raise CalibrationError(
                f"The markers belong to a board of {columns}x{rows} squares, not {self._board.label}. "
                f"Try --size {columns}x{rows}: for ChArUco it counts squares, across and then down."
            )

    def _best_layout(self) -> tuple[int, bool]:
        return max(
            self._layouts, key=lambda layout: (self._layouts[layout], layout[0] == self._board.size[0])
        )

    def _rows_seen(self) -> int:
        columns, starts_white = self._best_layout()
        return int(marker_cells((columns, self._last_id + 2), starts_white)[self._last_id, 1]) + 1

    def _interpolate(
        self, name: str, gray: np.ndarray, markers: _Markers, fitting: np.ndarray, starts_white: bool
    ) -> View | None:
        """The corner that two linked markers share, guessed from their outlines and then refined."""
        cells = marker_cells(self._board.size, starts_white)
        share = float(1 / np.median(np.abs(markers.steps[fitting])))
        outlines = dict(zip(markers.ids.tolist(), markers.outlines))
        guesses = {}
        for pair in np.unique(np.sort(markers.links[fitting]), axis=0):
            if pair[1] >= len(cells):
                continue
            offsets = cells[pair] - cells[pair].mean(axis=0)
            on_board = offsets[:, None] + share * _UNIT_SQUARE
            homography, _ = cv2.findHomography(
                on_board.reshape(-1, 2), np.vstack([outlines[i] for i in pair])
            )
            column, row = cells[pair].min(axis=0)
            guesses[row * (self._board.size[0] - 1) + column] = homography[:2, 2] / homography[2, 2]
        points = self._board.corners[list(guesses)]
        # A homography needs more than a line of corners and one beside it.
        if len(points) < _FEWEST_CORNERS or any(
            np.unique(line, return_counts=True)[1].max() > len(points) - 2 for line in points[:, :2].T
        ):
            return None
        # The window stays in the white margin, clear of the markers' own edges.
        return View(name, points, refine_corners(gray, np.array(list(guesses.values())), (1 - share) / 2))


def _detect(gray: np.ndarray, dictionary: str) -> _Markers:
    parameters = cv2.aruco.DetectorParameters()
    parameters.minMarkerPerimeterRate = min(parameters.minMarkerPerimeterRate, 40 / max(gray.shape))
    found, found_ids, _ = cv2.aruco.ArucoDetector(marker_dictionary(dictionary), parameters).detectMarkers(
        gray
    )
    outlines = np.array(found, np.float32).reshape(-1, 4, 2)
    ids = np.ravel(found_ids if len(found) else []).astype(int)
    links, steps = [], []
    for marker, outline in zip(ids, outlines):
        to_marker = cv2.getPerspectiveTransform(outline, _UNIT_SQUARE)
        offsets = cv2.perspectiveTransform(outlines.mean(axis=1)[None], to_marker)[0]
        across, down = np.abs(offsets).T
        for other in np.flatnonzero((np.abs(across - down) < 0.3 * across) & (across > 0.9) & (across < 2.1)):
            links.append((marker, ids[other]))
            steps.append(offsets[other])
    return _Markers(outlines, ids, np.array(links, int).reshape(-1, 2), np.array(steps).reshape(-1, 2))
