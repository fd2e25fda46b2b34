"""The report's pictures, as PNG data URLs. JPEG would smear a pole two pixels wide."""

from base64 import b64encode
from collections.abc import Sequence

import cv2
import numpy as np

SCATTER_SIDE, MARGIN = 280, 10


def strip(frames: Sequence[np.ndarray]) -> str:
    """RGB frames side by side, with a clear pixel after each."""
    padded = [np.pad(cv2.cvtColor(frame, cv2.COLOR_RGB2BGRA), [(0, 0), (0, 1), (0, 0)]) for frame in frames]
    return _png_url(np.hstack(padded))


def overlays(frame: np.ndarray, maps: Sequence[np.ndarray]) -> str:
    """A strip of maps, each scaled to its own peak, over a faint copy of their frame."""
    grey = np.repeat(frame.max(2, keepdims=True), 3, 2)
    colored = (_colors(heat / (heat.max() or 1), cv2.COLORMAP_INFERNO)[..., ::-1] for heat in maps)
    return strip([cv2.addWeighted(heat, 0.8, grey, 0.3, 0) for heat in colored])


def scatter(points: np.ndarray, values: np.ndarray) -> str:
    """Points (n, 2) on a clear ground, coloured as `color_bar` from the least value to the most."""
    picture = np.zeros((SCATTER_SIDE, SCATTER_SIDE, 4), np.uint8)
    places = (MARGIN + (SCATTER_SIDE - 2 * MARGIN) * _shares(points * [1, -1])).astype(int).tolist()
    colors = _colors(_shares(values)[None], cv2.COLORMAP_VIRIDIS)[0].tolist()
    # In no order, so that the end of an episode does not paint over its start.
    for index in np.random.default_rng(0).permutation(len(places)):
        cv2.circle(picture, places[index], 2, (*colors[index], 255), cv2.FILLED)
    return _png_url(picture)


def color_bar() -> str:
    return _png_url(_colors(np.linspace(0, 1, 256)[None], cv2.COLORMAP_VIRIDIS))


def _shares(values: np.ndarray) -> np.ndarray:
    return (values - values.min(0)) / np.maximum(np.ptp(values, axis=0), 1e-12)


def _colors(shares: np.ndarray, color_map: int) -> np.ndarray:
    return cv2.applyColorMap((255 * shares).round().astype(np.uint8), color_map)


def _png_url(bgr: np.ndarray) -> str:
    return "data:image/png;base64," + b64encode(cv2.imencode(".png", bgr)[1].tobytes()).decode()
