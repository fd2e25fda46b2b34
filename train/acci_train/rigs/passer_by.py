"""`backdrop.motion` on a rig: someone pacing behind the robot. It shares no shape with training's."""

import cv2
import numpy as np

# A figure of height 1 covers about this much.
_FIGURE_AREA = 0.21
_SUBPIXEL_BITS = 4


class PasserBy:
    def __init__(self, share: float, size: tuple[int, int], seed: int) -> None:
        """The figure covers `share` of the central square of a frame of `size`."""
        # A stream of its own, so that the rig's start, room and noise are those of a rig without it.
        rng = np.random.default_rng([seed, 1])
        self._size, self._view = size, min(size)
        self._height = self._view * np.sqrt(share / _FIGURE_AREA)
        self._skin, self._shirt, self._trousers = rng.integers(50, 256, (3, 3)).tolist()
        self._level = rng.uniform(-0.12, 0.12)
        self._phases = rng.uniform(0, 2 * np.pi, 3)
        self._rates = rng.uniform([0.6, 1.6, 0.4], [1.1, 2.4, 0.9])

    def draw(self, picture: np.ndarray, seconds: float) -> np.ndarray:
        """Draw the figure on `picture`, uint8 RGB, as it is at that time. Gives the pixels that it covers."""
        pacing, dawdling, drifting = np.sin(self._phases + self._rates * seconds)
        across = 0.34 * pacing + 0.07 * dawdling
        hips = np.array(self._size) / 2 + self._view * np.array([across, self._level + 0.05 * drifting])
        stride = np.sin(24 * across)
        neck = (0, -0.27)
        strokes = [
            ((0, 0), (0.16 * stride, 0.45), 0.11, self._trousers),
            ((0, 0), (-0.16 * stride, 0.45), 0.11, self._trousers),
            (neck, (-0.15 - 0.08 * stride, 0.02), 0.07, self._skin),
            (neck, (0.15 - 0.08 * stride, 0.02), 0.07, self._skin),
            ((0, -0.22), (0, -0.02), 0.22, self._shirt),
            ((0, -0.43), (0, -0.41), 0.14, self._skin),
        ]
        covered = np.zeros(picture.shape[:2], np.uint8)
        for start, end, width, color in strokes:
            first, last = ((hips + self._height * np.array([start, end])) * 2**_SUBPIXEL_BITS).astype(int)
            thickness = max(1, round(width * self._height))
            for canvas, ink in ((picture, color), (covered, [1])):
                cv2.line(canvas, first.tolist(), last.tolist(), ink, thickness, cv2.LINE_8, _SUBPIXEL_BITS)
        return covered.astype(bool)
