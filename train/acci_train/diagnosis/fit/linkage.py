"""Which of a robot's parts move with which joints."""

from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.stats import qmc

from acci_train.tasks import Task
from acci_train.tasks.camera import focal_length

POSES = 768


@dataclass(frozen=True)
class Chain:
    """Joints that hang from one fixed point, and the parts that they move. Each is searched by itself."""

    joints: np.ndarray
    parts: np.ndarray


class Linkage:
    def __init__(self, task: Task) -> None:
        model = task.model
        welded = model.body_weldid[model.geom_bodyid[[part.geom for part in task.parts]]]
        part_trees = np.where(welded > 0, model.dof_treeid[model.body_dofadr[welded]], -1)
        self.fixed_parts = np.flatnonzero(part_trees < 0)
        chains = [
            Chain(np.flatnonzero(model.dof_treeid == tree), np.flatnonzero(part_trees == tree))
            for tree in np.unique(part_trees[part_trees >= 0])
        ]
        self.chains = sorted(chains, key=lambda chain: -len(chain.joints))

        low, high = np.array([joint.travel for joint in task.joints]).T
        self.poses = np.zeros((POSES, len(low)))
        """Spread evenly over every chain's travel."""
        for chain in self.chains:
            self.poses[:, chain.joints] = qmc.Halton(len(chain.joints), scramble=False).random(POSES)
        self.poses = low + self.poses * (high - low)

        self.pixel = task.camera.focus_distance / focal_length(task.camera)
        """Metres across one, at the robot."""
        self.nudges = np.array([self.pixel if joint.unit == "m" else 0.08 for joint in task.joints])
        """How far each joint moves to shift the picture by about a pixel."""

        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        firsts = [chain.joints[0] for chain in self.chains[:1]]
        self.rails = {
            joint: data.xaxis[joint] @ np.array(task.camera.rotation)
            for joint in firsts
            if task.joints[joint].unit == "m"
        }
        """A slide that carries the whole robot, and its axis in the optical frame."""


def near_start(task: Task, qpos: np.ndarray) -> np.ndarray:
    """Which joints are about where an episode might start them."""
    offsets = task.draw_start(np.random.default_rng(0), 64) - qpos
    offsets = np.where([joint.wraps for joint in task.joints], np.angle(np.exp(1j * offsets)), offsets)
    return np.abs(offsets).min(0) < 0.05 * np.ptp([joint.travel for joint in task.joints], axis=1)
