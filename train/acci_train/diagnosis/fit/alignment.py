"""Moves the camera and the poses until renders match the frames."""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from acci_train.diagnosis.fit.linkage import Linkage
from acci_train.diagnosis.fit.search import ZOOMS
from acci_train.diagnosis.stage import Scene, Stage, smooth_each

# No model has quite its robot's shape: the least uncertainty of the camera factors, in nudges.
LEAST_DOUBT = np.array([0.4, 0.4, 1.0, 0.25])


def align(
    stage: Stage,
    linkage: Linkage,
    scene: Scene,
    poses: np.ndarray,
    frames: np.ndarray,
    softness: float,
    turning: bool = False,
) -> tuple[Scene, np.ndarray, np.ndarray]:
    """Also gives the camera factors' uncertainty.

    Differences are blurred by `softness`, to see further. `turning` frees the camera's pan and tilt.
    """
    focus = stage.task.camera.focus_distance
    distance = focus + scene.camera[2]
    zoom = distance / focus
    camera_nudges = np.array([*[linkage.pixel * zoom] * 2, 0.03 * distance, 1.5, 6, 6])[: 6 if turning else 4]
    free = len(camera_nudges)
    nudges = np.r_[camera_nudges, np.tile(linkage.nudges * zoom, len(poses))]
    start = np.r_[scene.camera[:free], poses.ravel()]

    layers = stage.layers(scene, poses)
    near = smooth_each(layers[..., -1], 1 + softness) > 0.01
    if not near.any():
        return scene, poses, np.full(4, np.inf)
    frame_of_row = np.repeat(np.nonzero(near)[0], 3)
    contrast = np.quantile(np.abs(smooth_each(scene.paint(layers) - scene.backdrop, softness))[near], 0.98)
    typical = np.median(np.abs(smooth_each(scene.paint(layers) - frames, softness))[near])
    scale = 0.2 * contrast + 3 * typical + 1e-3

    def unpack(moves: np.ndarray) -> tuple[Scene, np.ndarray]:
        values = start + moves * nudges
        values[2] = np.clip(values[2], *(focus / np.array(ZOOMS[::-1]) - focus))
        camera = np.r_[values[:free], scene.camera[free:]]
        return replace(scene, camera=camera), values[free:].reshape(poses.shape)

    def residual(moves: np.ndarray) -> np.ndarray:
        return smooth_each(stage.pictures(*unpack(moves)) - frames, softness)[near].ravel() / scale

    def jacobian(moves: np.ndarray) -> np.ndarray:
        count, rows = poses.shape[1], np.arange(len(frame_of_row))
        slopes = np.zeros((len(rows), len(moves)))
        for column, nudge in enumerate(np.eye(free, len(moves)) / 2):
            slopes[:, column] = residual(moves + nudge) - residual(moves - nudge)
        # A frame depends on its own pose alone, so a joint is nudged in all of them at once.
        for joint in range(count):
            nudge = np.r_[np.zeros(free), np.tile(np.eye(count)[joint] / 2, len(poses))]
            columns = free + count * frame_of_row + joint
            slopes[rows, columns] = residual(moves + nudge) - residual(moves - nudge)
        return slopes

    # The solver's first step is as long as its starting point, so that point is all ones.
    ones = np.ones(len(start))
    found = least_squares(
        lambda x: residual(x - ones),
        ones,
        lambda x: jacobian(x - ones),
        loss="soft_l1",
        ftol=0.01 * softness**2,
        max_nfev=4,
    )
    precision = found.jac.T @ found.jac / (found.fun.var() * (1 + 4 * np.pi * softness**2) * 3 + 1e-9)
    doubt = np.sqrt(np.diag(np.linalg.inv(precision + 1e-4 * np.eye(len(start))))[:4])
    return *unpack(found.x - ones), np.hypot(2 * doubt, LEAST_DOUBT) * camera_nudges[:4]
