"""Starting points for the fit, likeliest first."""

from collections.abc import Iterator
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import median_filter

from acci_deploy import Policy
from acci_train.diagnosis.fit.linkage import Linkage
from acci_train.diagnosis.fit.looks import fit_backdrop
from acci_train.diagnosis.fit.search import Silhouettes
from acci_train.diagnosis.stage import Scene, Stage, smooth, smooth_each
from acci_train.tasks.factors import CAMERA_FACTORS


class Guesser:
    def __init__(self, policy: Policy, stage: Stage, linkage: Linkage) -> None:
        self._policy, self._stage, self._linkage = policy, stage, linkage

    def __call__(
        self, varied: np.ndarray, key: int, seen: np.ndarray, noise: float
    ) -> Iterator[tuple[Scene, np.ndarray]]:
        """Scenes, with poses for the first `key` frames.

        The encoder is right near the trained range, even in clutter. Beyond it, the whole robot stands out
        from a plain wall; from anything else, only what moves does.
        """
        still = np.median(varied, 0)
        wall = _without_small_things(still)
        is_plain = not _is_busy(still - wall, seen, noise)
        colors = np.zeros((len(self._stage.task.parts), 3))
        blur = _edge_width(varied[:key] - (wall if is_plain else still))

        if self._policy.manifest.joints:
            camera, poses = self._read(varied)
            scene = Scene(camera, colors, wall, ~seen, blur)
            if not is_plain:
                backdrop = fit_backdrop(varied, self._stage.layers(scene, poses)[..., -1], noise)
                scene = Scene(camera, colors, backdrop, ~seen, blur)
            yield scene, poses[:key]
        for seed, whole_robot in enumerate([is_plain, not is_plain, is_plain]):
            backdrop = wall if whole_robot else still
            evidence = _foreground(varied[:key] - backdrop, noise)
            camera, poses = self._silhouettes.search(evidence, seen, whole_robot, blur, seed)
            yield Scene(camera, colors, backdrop, ~seen, blur), poses

    @cached_property
    def _silhouettes(self) -> Silhouettes:
        return Silhouettes(self._stage.task, self._linkage)

    def _read(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        manifest, factors = self._policy.manifest, self._stage.task.factors
        margin = (frames.shape[2] - manifest.camera.width) // 2
        centred = np.ascontiguousarray(frames[:, :, margin : margin + manifest.camera.width], np.uint8)
        latents = np.array([self._policy.encode(frame)[0] for frame in centred], float)
        read = {slot.factor: value for slot, value in zip(manifest.slots, np.median(latents, 0))}
        camera = [read.get(name, factors[name].usual[0]) for name in CAMERA_FACTORS]
        return np.r_[camera, 0, 0], np.column_stack([joint.read(latents) for joint in manifest.joints])


def _foreground(differences: np.ndarray, noise: float) -> np.ndarray:
    """From 0 to 1: how surely each pixel (frames, height, width) is not the backdrop, at any brightness."""
    for softness in (0.5, 0.9, 1.3):
        distance = np.linalg.norm(smooth_each(differences, softness), axis=-1)
        strong, floor = np.quantile(distance, 0.995), np.median(distance)
        if strong > 6 * min(floor, noise):
            break
    return ((distance - 1.5 * floor) / max(0.6 * (strong - 1.5 * floor), 1e-3)).clip(0, 1)


def _edge_width(differences: np.ndarray) -> float:
    """A rough blur in pixels, from how steep the steepest edges are."""
    slopes = np.hypot(*np.gradient(differences, axis=(1, 2)))
    width = 0.5 * np.quantile(np.abs(differences), 0.999) / (np.quantile(slopes, 0.999) + 1e-6)
    return float(np.sqrt(np.clip(width**2 - 0.8, 0, 36)))


def _without_small_things(still: np.ndarray) -> np.ndarray:
    coarse = median_filter(still[1::3, 1::3], (9, 9, 1), mode="mirror")
    return smooth(cv2.resize(coarse, still.shape[1::-1]), 2)


def _is_busy(pattern: np.ndarray, seen: np.ndarray, noise: float) -> bool:
    strength = np.linalg.norm(smooth(pattern, 0.7), axis=-1)[seen]
    return bool(np.quantile(strength, 0.7) > 0.06 * np.quantile(strength, 0.995) + 0.3 * noise + 0.5)
