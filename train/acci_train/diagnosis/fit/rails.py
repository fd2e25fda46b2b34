"""Places the camera along a rail, which the moving parts cannot do."""

from dataclasses import replace

import numpy as np

from acci_train.diagnosis.fit.linkage import Linkage, near_start
from acci_train.diagnosis.fit.looks import fill, fit_backdrop, fit_colors
from acci_train.diagnosis.stage import Scene, Stage, smooth
from acci_train.tasks.factors import CAMERA_FACTORS

# In nats: differences of fit that mean nothing, and the pull of each pixel towards the likely places.
FLAT, PULL_TO_USUAL, PULL_TO_START = 2.5, 0.3, 0.7
OUT_OF_SIGHT = 1e3


def slide_along_rails(
    stage: Stage, linkage: Linkage, scene: Scene, poses: np.ndarray, frames: np.ndarray, noise: float
) -> tuple[Scene, np.ndarray, np.ndarray]:
    """A camera and a robot that both move along its rail change only the fixed parts. Scans that valley.

    Where those parts end out of view its floor is flat. The place is then preferred that has the robot start
    where episodes do, or else the camera's usual one. Also gives the uncertainty left in the camera factors.
    """
    doubt, usual = np.zeros(4), [stage.task.factors[name].usual[0] for name in CAMERA_FACTORS[:3]]
    fixed = np.isin(np.arange(len(scene.colors)), linkage.fixed_parts)
    flat = replace(scene, lamp=np.array([1.0, 0, 0]))
    moving = stage.layers(flat, poses)[..., :-1] @ (~fixed).astype(np.float32)
    still, known = fit_backdrop(frames, moving, noise), moving.min(0) < 0.02
    scale = (0.15 * np.abs(scene.colors - scene.backdrop.mean((0, 1))).max() + noise / 4 + 1e-3) ** 2

    def gain(camera: np.ndarray, qpos: np.ndarray) -> float:
        """How much better the fixed parts explain the still picture than their surroundings do."""
        layers = stage.layers(replace(flat, camera=camera), qpos)[0, ..., :-1] * fixed
        cover = layers.sum(-1)
        bare = replace(flat, backdrop=fill(still, smooth(cover, 0.5) < 0.04))
        layers = np.dstack([layers, cover])[None] * known[..., None]
        drawn = fit_colors(bare, layers, still[None]).paint(layers)[0]
        without, with_them = (np.log(np.square(still - x).sum(-1) + scale) for x in (bare.backdrop, drawn))
        return float((without - with_them).sum())

    for joint, axis in linkage.rails.items():
        low, high = stage.task.joints[joint].travel
        slack, reach = 1.5 * linkage.pixel, np.quantile(poses[:, joint], [0.04, 0.96], method="nearest")
        along, carried = np.r_[axis * [1, -1, -1], 0, 0, 0], np.eye(poses.shape[1])[joint]
        shifts = np.arange(low - slack - reach[0], high + slack - reach[1], linkage.pixel / 2)
        if not len(shifts):
            continue
        cameras = scene.camera + shifts[:, None] * along
        gains = np.array([gain(camera, poses[:1] + OUT_OF_SIGHT * carried) for camera in cameras])
        pull = PULL_TO_USUAL * np.linalg.norm(cameras[:, :3] - usual, axis=1)
        if np.delete(near_start(stage.task, poses[0]), joint).all():
            pull += PULL_TO_START * np.abs(poses[0, joint] + shifts - stage.task.start[joint])
        best = (gains - pull / linkage.pixel).argmax()
        doubt += np.abs(along[:4]) * np.ptp(shifts[gains >= gains.max() - FLAT]) / 3
        scene, poses = replace(scene, camera=cameras[best]), poses + shifts[best] * carried
    return scene, poses, doubt
