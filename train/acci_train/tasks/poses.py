"""Where a model's geoms can be, whatever the task."""

import mujoco
import numpy as np

from acci_train.tasks.joints import Joint


def draw_poses(joints: list[Joint], rng: np.random.Generator, count: int) -> np.ndarray:
    low, high = np.array([joint.travel for joint in joints]).T
    return rng.uniform(low, high, (count, len(joints)))


def place_geoms(model: mujoco.MjModel, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every geom's origin (poses, geoms, 3) and its axes as rows (poses, geoms, 3, 3), in the world."""
    data, origins, axes = mujoco.MjData(model), [], []
    for qpos in poses:
        data.qpos[:] = qpos
        mujoco.mj_kinematics(model, data)
        origins.append(data.geom_xpos.copy())
        axes.append(data.geom_xmat.reshape(-1, 3, 3).swapaxes(1, 2).copy())
    return np.array(origins), np.array(axes)


def seen_lengths(model: mujoco.MjModel, joints: list[Joint], view: np.ndarray) -> np.ndarray:
    """The mean share (geoms, 3) of each geom's axes that shows when looking along `view`."""
    _, axes = place_geoms(model, draw_poses(joints, np.random.default_rng(0), 32))
    return np.linalg.norm(np.cross(axes, view), axis=-1).mean(0)
