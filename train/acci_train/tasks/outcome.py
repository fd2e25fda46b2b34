"""What a reward is computed from."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from acci_train.tasks.task import Task


class Outcome:
    """Where a step ended, in SI units. Arrays may have a batch dimension in front."""

    def __init__(
        self,
        task: "Task",
        qpos: np.ndarray,
        qvel: np.ndarray,
        action: np.ndarray,
        action_change: np.ndarray,
        parameters: Mapping[str, np.ndarray],
    ) -> None:
        self.task, self._qpos, self._qvel, self._parameters = task, qpos, qvel, parameters
        self.position = {joint.name: qpos[..., index] for index, joint in enumerate(task.joints)}
        self.velocity = {joint.name: qvel[..., index] for index, joint in enumerate(task.joints)}
        self.action = action
        """(..., actions), in the order of the model's actuators."""
        self.action_change = action_change
        """(..., actions): this action minus the last, each scaled to [-1, 1]."""

    @property
    def effort(self) -> np.ndarray:
        """(..., actions): each drive's force, as a share of the most that it gives."""
        task = self.task
        forces = task.drives.forces(self.action, self._qpos, self._qvel)
        return (forces / task.drives.strongest(task.action_low, task.action_high)).clip(-1, 1)

    def point(self, name: str) -> np.ndarray:
        """(..., 3): where a site is in the world, or else a body's origin or a geom's centre."""
        return self._points[..., self.task.points.index(name), :]

    @cached_property
    def _points(self) -> np.ndarray:
        return self.task.points.locate(self._qpos, self._parameters)
