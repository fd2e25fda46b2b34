"""A first guess at the camera and the poses, from silhouettes alone, however far the camera is out."""

import cv2
import numpy as np
from scipy import sparse
from scipy.optimize import differential_evolution

from acci_train.diagnosis.fit.linkage import Linkage
from acci_train.diagnosis.stage import Scene, Stage, smooth_each
from acci_train.tasks import Task

SIDE, SOFTNESS = 32, 0.6
ZOOMS, MOST_ROLL_DEG = (0.45, 2.8), 92
# Of the training view's width.
MOST_OFFSET = 0.45


class Silhouettes:
    """The robot in many poses through the nominal camera. Frames are shifted, zoomed and turned onto them."""

    def __init__(self, task: Task, linkage: Linkage) -> None:
        self._task, self._linkage = task, linkage
        blank = np.zeros((SIDE, SIDE))
        scene = Scene(np.zeros(6), blank, blank, blank > 0, 0, np.array([1.0, 0, 0]))
        stage = Stage(task, blank.shape, 3)
        self._layers = stage.layers(scene, linkage.poses)
        stage.close()

    def search(
        self, evidence: np.ndarray, seen: np.ndarray, with_fixed_parts: bool, blur: float, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The camera and a pose a frame, from how surely each pixel (frames, height, width) is the robot."""
        chains, camera = self._linkage.chains, self._task.camera
        parts = [chain.parts for chain in chains]
        if with_fixed_parts:
            parts[0] = np.r_[parts[0], self._linkage.fixed_parts]
        softness = np.hypot(SOFTNESS, blur * SIDE / camera.height)
        shapes = [
            smooth_each(self._layers[..., chosen].sum(-1), softness).reshape(-1, SIDE**2) for chosen in parts
        ]
        banks = [sparse.csr_array(shape * (shape > 0.08 * shape.max())) for shape in shapes]
        squares = [bank.power(2) for bank in banks]
        maps = np.dstack([*smooth_each(evidence * seen, SOFTNESS * camera.height / SIDE), seen.astype("f4")])

        def cost(guesses: np.ndarray) -> np.ndarray:
            """Minus the share of the evidence that the best pose in each frame accounts for."""
            warped = np.stack([self._warp(maps, guess) for guess in guesses.T], 1)
            total = np.zeros(guesses.shape[1])
            for bank, square in zip(banks, squares):
                overlap = bank @ warped[..., :-1].reshape(SIDE**2, -1)
                area = np.sqrt(square @ warped[..., -1] + 1)
                overlap = overlap.reshape(len(area), len(total), -1) / area[..., None]
                total += np.square(overlap.max(0)).sum(-1)
            return -total * np.exp(2 * guesses[2])

        offset = MOST_OFFSET * camera.width
        bounds = np.array([*[(-offset, offset)] * 2, np.log(ZOOMS), (-MOST_ROLL_DEG, MOST_ROLL_DEG)])
        # Most cameras are near their place, so half the first guesses are.
        rng = np.random.default_rng(seed)
        guesses = rng.uniform(bounds[:, 0], bounds[:, 1], (600, 4)) * rng.choice([0.3, 1], (600, 4))
        best = differential_evolution(
            cost,
            bounds,
            strategy="currenttobest1bin",
            init=guesses[cost(guesses.T).argsort()[:40]],
            maxiter=22,
            recombination=0.9,
            polish=False,
            updating="deferred",
            vectorized=True,
            seed=rng,
        ).x

        warped = self._warp(maps, best)
        left, poses = warped[:, :-1], np.zeros((len(evidence), len(self._task.joints)))
        for chain, shape in zip(chains, shapes):
            chosen = (shape @ left / np.sqrt(shape**2 @ warped[:, -1:] + 1)).argmax(0)
            poses[:, chain.joints] = self._linkage.poses[chosen][:, chain.joints]
            left = left * (shape[chosen].T < 0.1)
        right, down, zoom, roll = best
        metres, back = self._linkage.pixel, camera.focus_distance * (np.exp(-zoom) - 1)
        return np.array([right * metres, -down * metres, back, roll, 0, 0]), poses

    def _warp(self, maps: np.ndarray, guess: np.ndarray) -> np.ndarray:
        """`maps` as the nominal camera would see them, if theirs is `guess`: (pixels, maps)."""
        right, down, zoom, roll = guess
        cos, sin = np.cos(np.radians(roll)), np.sin(np.radians(roll))
        turn, step = np.exp(zoom) * np.array([[cos, sin], [-sin, cos]]), self._task.camera.height / SIDE
        corner = -step * (SIDE - 1) / 2 - np.array([right, down])
        matrix = np.column_stack([step * turn, turn @ corner + (np.array(maps.shape[1::-1]) - 1) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(maps, matrix, (SIDE, SIDE), flags=flags).reshape(SIDE**2, -1)
