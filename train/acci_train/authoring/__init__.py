"""Tools for making a task from a model: `init` drafts it, and `preview` checks it."""

from acci_train.sim.gl import import_mujoco

import_mujoco()
