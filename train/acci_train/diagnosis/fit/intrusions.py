"""What is in the picture besides the robot and its backdrop: things that cover it, and things that move."""

from dataclasses import replace

import cv2
import numpy as np

from acci_train.diagnosis.fit.linkage import Linkage
from acci_train.diagnosis.fit.tracking import track
from acci_train.diagnosis.stage import Scene, Stage, smooth, smooth_each

# Shares of the frames, of a frame's robot, and of the view.
LEAST_FRAMES, LEAST_MISSING, LEAST_MOVING_AREA = 0.04, 0.12, 0.003


def find_cover(
    stage: Stage, linkage: Linkage, scene: Scene, layers: np.ndarray, frames: np.ndarray, noise: float
) -> np.ndarray | None:
    """The pixels (height, width) behind which the robot disappears, if it does.

    Only pixels that never change can be covered. The robot is tracked again, free to hide in all of them,
    and where it then hides in the frames that fit far better is the cover.
    """
    expected = smooth_each(scene.paint(layers) - scene.backdrop, 0.7)
    observed = smooth_each(frames - scene.backdrop, 0.7)
    energy, shown = (np.einsum("thwc,thwc->thw", expected, other) for other in (expected, observed))
    robot = energy.sum((1, 2))
    if np.mean(shown.sum((1, 2)) < (1 - LEAST_MISSING) * robot) < LEAST_FRAMES:
        return None

    swing = np.linalg.norm(observed - np.median(observed[:: 1 + len(frames) // 40], 0), axis=-1).max(0)
    unchanging = swing < max(0.3 * np.sqrt(np.quantile(energy.max((1, 2)), 0.5)), 2.5 * noise)
    fixed = smooth(layers[..., linkage.fixed_parts].sum(-1).mean(0), 0.7) > 0.02
    fixed_and_seen = fixed & (smooth(shown.sum(0), 1) > 0.3 * smooth(energy.sum(0), 1))
    hiding = replace(scene, hidden=scene.hidden | unchanging & ~fixed_and_seen)
    poses, _ = track(stage, linkage, hiding, frames)
    before = np.square(observed - expected).sum((1, 2, 3))
    after = np.square(smooth_each(frames - stage.pictures(hiding, poses), 0.7)).sum((1, 2, 3))
    better = before - after > LEAST_MISSING * robot
    if better.mean() < LEAST_FRAMES or (before - after).sum() < LEAST_FRAMES * LEAST_MISSING * robot.sum():
        return None

    lost = hiding.hidden & (stage.layers(scene, poses[better])[..., -1].max(0) > 0.5)
    joined = cv2.morphologyEx(lost.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    cover = np.zeros_like(joined)
    for outline in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(outline) > 8:
            cv2.fillConvexPoly(cover, cv2.convexHull(outline), (1,))
    cover = cv2.dilate(cover, np.ones((3, 3), np.uint8)).astype(bool) & hiding.hidden
    return cover if cover.any() else None


def find_motion(scene: Scene, layers: np.ndarray, frames: np.ndarray, noise: float) -> np.ndarray:
    """The pixels (frames, height, width) at which something else is moving. Often there are none."""
    difference = np.linalg.norm(smooth_each(frames - scene.paint(layers), 0.6), axis=-1)
    brightest = max(scene.colors.max(), np.quantile(scene.backdrop, 0.95))
    moving = (difference > max(0.1 * min(brightest, 255), 2.5 * noise)) & (layers[..., -1] < 0.1)
    # The fit's own errors are thin lines along the robot.
    block = np.ones((3, 3), np.uint8)
    masks = np.array([cv2.morphologyEx(mask, cv2.MORPH_OPEN, block) for mask in moving.astype(np.uint8)]) > 0
    away = masks & (smooth_each(layers[..., -1], 1.5 + scene.blur) < 0.02)
    return masks & (away.mean() > LEAST_MOVING_AREA)
