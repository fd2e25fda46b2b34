"""Fits the simulator to a recording: the picture by rendering and comparing, then the motion."""

from acci_train.sim.gl import import_mujoco

import_mujoco()
