"""Splits the colours that a camera shows into the room's light and the robot's paint."""

from dataclasses import dataclass

import numpy as np

# How bright a part is on average under a light of 1, as a share of its colour.
SHADING = 0.75
LIGHTS = np.geomspace(0.003, 20, 400)
# A part this far from its usual colour, as a share, was repainted and says nothing of the light.
REPAINTED = 0.3


@dataclass(frozen=True)
class Paint:
    light: float
    light_doubt: float
    colors: np.ndarray
    is_swapped: bool
    """Whether red and blue are. `colors` has them put back."""


def split_light(lit: np.ndarray, wall: float, usual: np.ndarray, usual_light: float) -> Paint:
    """From the parts' mean colours (parts, 3) and the backdrop's brightest, all from 0 to 1.

    Dim light and dark paint look alike, so the answer is the light that leaves most parts their usual colour.
    """
    lights = LIGHTS[:, None, None]
    expected = np.minimum(1, lights * SHADING * usual)
    brightest = max(lit.max() / SHADING, wall, 1e-4) / LIGHTS
    # Nothing is brighter than white, and something is usually fairly bright.
    unlikely = 3 * np.log(brightest / 1.1).clip(0) + 0.5 * np.log(0.45 / brightest).clip(0)
    unlikely += 0.04 * np.abs(np.log(LIGHTS / usual_light))

    def explain(colors: np.ndarray) -> tuple[float, float, int]:
        gaps = np.linalg.norm(expected - colors, axis=-1) / (np.linalg.norm(expected, axis=-1) + 1e-6)
        losses = np.minimum(gaps, REPAINTED).sum(-1) + unlikely
        best = losses.argmin()
        return losses[best], float(LIGHTS[best]), int((gaps[best] < REPAINTED).sum())

    straight, swapped = explain(lit), explain(lit[:, ::-1])
    is_swapped = bool(swapped[2] > max(straight[2], len(lit) / 2) and swapped[0] < straight[0] - REPAINTED)
    (_, light, kept), lit = (swapped, lit[:, ::-1]) if is_swapped else (straight, lit)
    # A channel at white could be any brighter, so it keeps its usual value if that is white too.
    colors = np.where((lit > 0.9) & (light * SHADING * usual > 0.9), usual, lit / (light * SHADING))
    return Paint(light, light * (0.2 if kept else 0.6), colors, is_swapped)
