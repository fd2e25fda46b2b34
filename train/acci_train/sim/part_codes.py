"""Tells the parts apart within one render: red is shading, green names the part, and blue is highlight."""

import cv2
import numpy as np


class PartCodes:
    def __init__(self, count: int) -> None:
        numbers = np.arange(1, count + 1)
        self.colors = np.column_stack([np.ones(count), numbers / count, np.zeros(count)])
        """To paint the parts in. The lamp's green must be all ambient."""
        self._part_of = np.round(np.arange(256) / 255 * count).astype(np.int16) - 1
        self._is_part = (255 * (self._part_of == numbers[:, None] - 1)).astype(np.uint8)

    def labels(self, pixels: np.ndarray) -> np.ndarray:
        """The index of the part that each pixel (..., 3) shows, or -1."""
        return self._part_of[pixels[..., 1]]

    def separate(self, pixels: np.ndarray, size: tuple[int, int], highlights: bool) -> list[np.ndarray]:
        """Each part in white, the `highlights` if wanted, and the robot's share of each pixel.

        They are averaged down to `size`, and have the top row first.
        """
        shading, code, highlight = cv2.split(pixels)
        layers = [cv2.bitwise_and(cv2.LUT(code, is_part), shading) for is_part in self._is_part]
        layers += [highlight] * highlights + [cv2.threshold(code, 0, 255, cv2.THRESH_BINARY)[1]]
        return [cv2.resize(layer, size, interpolation=cv2.INTER_AREA)[::-1] for layer in layers]
