"""The robot's pose in every frame of a known scene."""

import cv2
import numpy as np

from acci_train.diagnosis.fit.linkage import Linkage
from acci_train.diagnosis.stage import Scene, Stage, smooth, smooth_each

CHUNK = 64


def track(stage: Stage, linkage: Linkage, scene: Scene, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Poses (frames, joints), and each position's uncertainty in nudges."""
    return refine(stage, linkage, scene, _recognise(stage, linkage, scene, frames), frames)


def refine(
    stage: Stage, linkage: Linkage, scene: Scene, poses: np.ndarray, frames: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Newton steps on every frame at once. Also gives each position's uncertainty, in nudges."""
    count = poses.shape[1]

    def differences(qpos: np.ndarray, softness: float) -> np.ndarray:
        return smooth_each(stage.pictures(scene, qpos) - frames, softness).reshape(len(frames), -1)

    for softness in (1.2, 0.6):
        here = differences(poses, softness)
        slopes = np.stack([differences(poses + step, softness) - here for step in np.diag(linkage.nudges)], 1)
        curvature = (slopes @ slopes.swapaxes(1, 2)).astype(float)
        curvature += 1e-4 * (curvature.max() + 1e-6) * np.eye(count)
        for again in (False, True):
            here = differences(poses, softness) if again else here
            moves = np.linalg.solve(curvature, -slopes @ here[..., None])[..., 0]
            poses = poses + moves.clip(-2, 2) * linkage.nudges
    touched = np.abs(slopes).sum(1) > 0
    variance = (np.square(here) * touched).sum(1) / (touched.sum(1) + 1) + 0.01
    spread = np.diagonal(np.linalg.inv(curvature), axis1=1, axis2=2)
    return poses, np.sqrt(spread * variance[:, None] * 4 * np.pi * softness**2)


def _recognise(stage: Stage, linkage: Linkage, scene: Scene, frames: np.ndarray) -> np.ndarray:
    """For each frame, the nearest of the linkage's poses."""
    behind = _coarse(scene.backdrop)
    count = len(linkage.poses) // CHUNK
    layers = np.array(
        [_coarse(drawn) for poses in np.split(linkage.poses, count) for drawn in stage.layers(scene, poses)]
    )
    cover = layers[..., -1:] / (layers[..., :-1].sum(-1, keepdims=True) + 1e-6)

    def change(parts: np.ndarray) -> np.ndarray:
        """What these parts add to the backdrop, in each pose."""
        own = layers[..., parts]
        painted = own.reshape(-1, len(parts)) @ scene.colors[parts].astype(np.float32)
        covered = cover * own.sum(-1, keepdims=True) * behind
        return (painted.reshape(covered.shape) - covered).reshape(len(layers), -1)

    left = np.array([_coarse(frame) - behind for frame in frames]).reshape(len(frames), -1)
    poses = np.zeros((len(frames), linkage.poses.shape[1]))
    for index, chain in enumerate(linkage.chains):
        changes = change(chain.parts if index else np.r_[chain.parts, linkage.fixed_parts])
        nearest = (np.square(changes).sum(1) - 2 * left @ changes.T).argmin(1)
        poses[:, chain.joints] = linkage.poses[nearest][:, chain.joints]
        left -= changes[nearest]
    return poses


def _coarse(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(smooth(picture, 0.9), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
