"""How a scene looks, once it is known where the robot is: its colours, backdrop, lamp and blur."""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from acci_train.diagnosis.stage import Scene, Stage, smooth, smooth_each

MOST_BLUR = 8.0


def fit_colors(scene: Scene, layers: np.ndarray, frames: np.ndarray) -> Scene:
    """By least squares. A part that never shows takes the backdrop's colour."""
    near = layers[..., -1] > 0.02
    weights, behind = layers[near][:, :-1], ((1 - layers[..., -1:]) * scene.backdrop)[near]
    pull = 0.02
    colors = np.linalg.solve(
        weights.T @ weights + pull * np.eye(weights.shape[1]),
        weights.T @ (frames[near] - behind) + pull * scene.backdrop.mean((0, 1)),
    )
    return replace(scene, colors=colors.clip(0))


def fit_backdrop(frames: np.ndarray, cover: np.ndarray, noise: float) -> np.ndarray:
    """What each pixel usually shows while the robot's `cover` (frames, height, width) is off it."""
    clear = (smooth_each(cover, 0.5) < 0.04).astype(np.float32)
    # Starting from the median and reweighting leaves out whatever passes through.
    weights, backdrop = clear, np.median(frames[:: 1 + len(frames) // 40], 0)
    for scale in (40, 10):
        weights = clear / (1 + np.square(frames - backdrop).sum(-1) / (scale**2 + 12 * noise**2)) ** 2
        backdrop = np.einsum("thw,thwc->hwc", weights, frames) / (weights.sum(0)[..., None] + 1e-12)
    return fill(backdrop, clear.max(0) > 0)


def fill(picture: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Guesses the other pixels from the nearest known ones."""
    weighted = np.dstack([picture, np.ones_like(known)]).astype(np.float32) * known[..., None]
    spread = smooth(weighted, 1) + 1e-3 * smooth(weighted, 4) + 1e-7 * weighted.mean((0, 1))
    return np.where(known[..., None], picture, spread[..., :3] / (spread[..., 3:] + 1e-20)).astype(np.float32)


def fit_blur(stage: Stage, scene: Scene, poses: np.ndarray, frames: np.ndarray) -> tuple[Scene, float]:
    """Also the colours, which trade off against it. Gives the blur's uncertainty too."""
    sharp = stage.layers(replace(scene, blur=0), poses)
    near = smooth_each(sharp[..., -1], 1 + scene.blur) > 0.01

    def residual(variance: np.ndarray) -> np.ndarray:
        layers = smooth_each(sharp, float(np.sqrt(variance[0])))
        return (fit_colors(scene, layers, frames).paint(layers) - frames)[near].ravel().astype(float)

    def slope(variance: np.ndarray) -> np.ndarray:
        return (residual(variance + 0.05) - residual(variance))[:, None] / 0.05

    if not near.any():
        return scene, MOST_BLUR
    found = least_squares(residual, [scene.blur**2 + 0.05], slope, (0, MOST_BLUR**2), ftol=2e-3, max_nfev=6)
    blur = float(np.sqrt(found.x[0]))
    doubt = 2 * found.fun.std() / (np.linalg.norm(found.jac) + 1e-9)
    blurred = fit_colors(replace(scene, blur=blur), smooth_each(sharp, blur), frames)
    # Any error of shape or pose also reads as a little blur.
    return blurred, float(min(max(doubt + 0.2, 0.1 * blur**2) / max(blur, 0.4), MOST_BLUR))


def fit_lamp(stage: Stage, scene: Scene, poses: np.ndarray, frames: np.ndarray) -> Scene:
    """Shading is all that shows of a part that has the backdrop's colour."""
    near = stage.layers(scene, poses)[..., -1] > 0.02
    pull = 0.05 * np.abs(scene.colors - scene.backdrop.mean((0, 1))).max()

    def residual(lamp: np.ndarray) -> np.ndarray:
        layers = stage.layers(replace(scene, lamp=lamp), poses)
        difference = fit_colors(scene, layers, frames).paint(layers) - frames
        return np.r_[difference[near].ravel(), pull * (lamp - scene.lamp)]

    def slopes(lamp: np.ndarray) -> np.ndarray:
        here = residual(lamp)
        return np.column_stack([(here - residual(lamp - step)) / 0.15 for step in 0.15 * np.eye(3)])

    found = least_squares(residual, scene.lamp, slopes, ([0.2, -3, -3], [1, 3, 3]), ftol=1e-2, max_nfev=4)
    lit = replace(scene, lamp=found.x)
    return fit_colors(lit, stage.layers(lit, poses), frames)
