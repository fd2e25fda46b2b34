"""A task is an MJCF model and a YAML file that says what to do with it."""

from acci_train.tasks.task import Task, load_task

__all__ = ["Task", "load_task"]
