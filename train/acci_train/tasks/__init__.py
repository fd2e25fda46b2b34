"""A task is an MJCF model and a YAML file that says what to do with it."""

from acci_train.sim.gl import import_mujoco

import_mujoco()

from acci_train.tasks.task import Task, load_task  # noqa: E402

__all__ = ["Task", "load_task"]
