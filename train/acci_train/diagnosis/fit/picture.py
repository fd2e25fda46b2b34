"""Fits a scene and its poses to a recording's frames."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from acci_deploy import Policy
from acci_train.diagnosis.fit.alignment import align
from acci_train.diagnosis.fit.guesses import Guesser
from acci_train.diagnosis.fit.linkage import Linkage
from acci_train.diagnosis.fit.looks import fit_backdrop, fit_blur, fit_colors, fit_lamp
from acci_train.diagnosis.fit.rails import slide_along_rails
from acci_train.diagnosis.fit.tracking import refine, track
from acci_train.diagnosis.stage import Scene, Stage, smooth, smooth_each
from acci_train.tasks import Task

# Frames that the backdrop is read from, and of those, the camera.
VARIED, KEY = 28, 8
# Matches at which no other guess is tried, a guess is worth polishing, and the robot was found.
CONVINCING, PROMISING, FOUND = 0.9, 0.8, 0.7
TURN_MUST_LEAVE = 0.85


@dataclass(frozen=True)
class PictureFit:
    scene: Scene
    camera_doubt: np.ndarray
    blur_doubt: float
    match: float
    """The share of what differs from the backdrop, at and around the robot, that the render accounts for."""


class PictureFitter:
    def __init__(self, task: Task, policy: Policy, shape: tuple[int, ...]) -> None:
        self.task, self.linkage = task, Linkage(task)
        self.stage, self._fine = Stage(task, shape, 2), Stage(task, shape, 3)
        self._guess = Guesser(policy, self.stage, self.linkage)

    def sketch(
        self, varied: np.ndarray, seen: np.ndarray, noise: float, tries: int
    ) -> list[tuple[float, Scene]]:
        """Quick fits to the `most_varied` frames, best match first. `noise` is a pixel's deviation."""
        sketches, key = [], varied[:KEY]
        for scene, poses in islice(self._guess(varied, KEY, seen, noise), tries):
            for softness in (1.8, 1.0):
                scene = fit_colors(scene, self.stage.layers(scene, poses), key)
                scene, poses, _ = align(self.stage, self.linkage, scene, poses, key, softness)
                scene, _ = fit_blur(self.stage, scene, poses, key)
            sketches.append((match(scene, self.stage.layers(scene, poses), key, noise), scene))
            if sketches[-1][0] > CONVINCING:
                break
        return sorted(sketches, key=lambda sketch: -sketch[0])

    def finish(self, sketches: list[tuple[float, Scene]], varied: np.ndarray, noise: float) -> PictureFit:
        """Polishes the best sketch, and the next if that comes to little."""
        fits = [self.polish(sketches[0][1], varied, noise)]
        if fits[0].match < PROMISING and len(sketches) > 1:
            fits.append(self.polish(sketches[1][1], varied, noise))
        return max(fits, key=lambda fit: fit.match)

    def polish(self, scene: Scene, varied: np.ndarray, noise: float) -> PictureFit:
        """From a scene that is about right."""
        stage, fine, linkage, key = self.stage, self._fine, self.linkage, varied[:KEY]
        scene, poses = self._flush_out(scene, track(stage, linkage, scene, varied)[0], varied, noise)
        scene, poses, rail_doubt = slide_along_rails(fine, linkage, scene, poses, varied, noise)
        scene = replace(scene, backdrop=fit_backdrop(varied, stage.layers(scene, poses)[..., -1], noise))
        scene = fit_lamp(fine, fit_blur(fine, scene, poses[:KEY], key)[0], poses[:3], key[:3])

        # A turn shows only as a slight foreshortening, which an error of shape can also fake.
        moved, turned = (align(fine, linkage, scene, poses[:KEY], key, 1.0, free) for free in (False, True))
        left = [1 - match(fit[0], fine.layers(*fit[:2]), key, noise) for fit in (moved, turned)]
        turning = left[1] < TURN_MUST_LEAVE * left[0] - 0.003
        scene, poses[:KEY], _ = turned if turning else moved

        poses, _ = refine(stage, linkage, scene, poses, varied)
        scene = replace(scene, backdrop=fit_backdrop(varied, stage.layers(scene, poses)[..., -1], noise))
        scene, blur_doubt = fit_blur(fine, scene, poses[:KEY], key)
        scene, poses, camera_doubt = align(fine, linkage, scene, poses[:KEY], key, 0.5, turning)
        layers = fine.layers(scene, poses)
        scene = fit_colors(scene, layers, key)
        return PictureFit(
            scene, np.hypot(camera_doubt, rail_doubt), blur_doubt, match(scene, layers, key, noise)
        )

    def _flush_out(
        self, scene: Scene, poses: np.ndarray, varied: np.ndarray, noise: float
    ) -> tuple[Scene, np.ndarray]:
        """A part that does not show gets laid along a fixed one, and given its colour. Tries it unseen."""
        stage, linkage = self.stage, self.linkage
        layers, anywhere = stage.layers(scene, poses), stage.layers(scene, linkage.poses[:VARIED])
        clear = smooth(anywhere[..., linkage.fixed_parts].sum(-1).max(0), 1) < 0.03
        found, usually = (
            drawn[:, clear, :-1].sum((0, 1)) / (drawn[..., :-1].sum((0, 1, 2)) + 1e-6)
            for drawn in (layers, anywhere)
        )
        if not (hiding := (found < 0.5 * usually) & (usually > 0.4)).any():
            return scene, poses
        unseen = replace(scene, colors=np.where(hiding[:, None], scene.backdrop.mean((0, 1)), scene.colors))
        moved, _ = track(stage, linkage, unseen, varied)
        unseen = fit_colors(unseen, redrawn := stage.layers(unseen, moved), varied)
        as_good = match(unseen, redrawn, varied, noise) > match(scene, layers, varied, noise) - 0.08
        return (unseen, moved) if as_good else (scene, poses)

    def close(self) -> None:
        self.stage.close()
        self._fine.close()


def most_varied(frames: np.ndarray, count: int) -> list[int]:
    """The first frame, then each that differs most from those before, so a robot at rest counts once."""
    points = smooth_each(frames, 1.5)[:, ::2, ::2].reshape(len(frames), -1)
    points -= points.mean(0)
    products = points @ points.T
    distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
    chosen = [0]
    for _ in range(min(count, len(frames)) - 1):
        nearest = distances[chosen].min(0)
        nearest[chosen] = -np.inf
        chosen.append(int(nearest.argmax()))
    return chosen


def match(scene: Scene, layers: np.ndarray, frames: np.ndarray, noise: float) -> float:
    """In the median frame, so that something passing by does not decide it."""
    before, after = (
        np.square(smooth_each(frames - drawn, 0.7)).sum(-1) for drawn in (scene.backdrop, scene.paint(layers))
    )
    near = smooth_each(layers[..., -1], 1.5) > 0.02
    # Noise is as strong far from the robot as near it, and no render could account for it.
    floor, area = min(1.3 * np.median(after), 3 * noise**2), near.sum((1, 2))
    there = np.maximum((before * near).sum((1, 2)) - floor * area, 1e-3 * area + 1e-6)
    return float(np.median((before - after).sum((1, 2)) / there).clip(0, 1))
