"""Cluttered rooms for evaluation. They share no code or shapes with the training backdrops."""

import string

import cv2
import numpy as np

SIDE = 512


def draw_room(rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    """A wall with posters, shelves of books and cables, over a tiled floor: uint8 RGB of `size`."""

    def paint() -> list[int]:
        return rng.integers(0, 256, 3).tolist()

    def between(low: float, high: float) -> int:
        return int(rng.uniform(low, high) * SIDE)

    room = np.full((SIDE, SIDE, 3), paint(), np.uint8)
    horizon = between(0.7, 0.9)
    rows, columns = np.mgrid[horizon:SIDE, :SIDE]
    nearness = (rows - horizon + 60) / 60
    tiles = (np.floor((columns - SIDE / 2) / (30 * nearness)) + np.floor(8 / nearness)) % 2
    room[horizon:] = np.where(tiles[..., None], paint(), paint())

    for _ in range(rng.integers(2, 5)):
        left, top, width, height = between(0, 0.8), between(0, 0.55), between(0.15, 0.35), between(0.15, 0.3)
        poster, ink = np.full_like(room[top : top + height, left : left + width], paint()), paint()
        for baseline in range(30, height, 34):
            words = "".join(rng.choice(list(string.ascii_letters + "    "), 12))
            cv2.putText(poster, words, (6, baseline), cv2.FONT_HERSHEY_SIMPLEX, 1, ink, 2)
        room[top : top + height, left : left + width] = poster

    for _ in range(rng.integers(2, 4)):
        left, board = between(-0.1, 0.7), between(0.15, 0.75)
        right = left + between(0.25, 0.55)
        cv2.rectangle(room, (left, board), (right, board + between(0.01, 0.025)), paint(), -1)
        while left < right:
            spine = between(0.015, 0.05)
            cv2.rectangle(room, (left, board - between(0.06, 0.15)), (left + spine, board), paint(), -1)
            left += spine + between(0, 0.03)

    for _ in range(rng.integers(1, 4)):
        along = np.linspace(0, 1, 40)[:, None]
        ends = rng.uniform(0, SIDE, (2, 2))
        cable = ends[0] + along * (ends[1] - ends[0]) + along * (1 - along) * [0, between(0.3, 1)]
        cv2.polylines(room, [cable.astype(np.int32)], False, paint(), int(rng.integers(2, 6)))

    from_lamp = np.hypot(*(np.mgrid[:SIDE, :SIDE] / SIDE - rng.random((2, 1, 1))))
    lit = (room * (1 - 0.4 * from_lamp[..., None])).astype(np.uint8)
    return cv2.resize(lit, size, interpolation=cv2.INTER_AREA)
