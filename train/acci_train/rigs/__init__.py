"""Rigs: one simulated robot and its camera, standing in for a real one. Training never uses them."""

from acci_train.rigs.rig import Rig
from acci_train.rigs.shifts import Shifts, parse_shifts
from acci_train.rigs.simulators import open_rig

__all__ = ["Rig", "Shifts", "open_rig", "parse_shifts"]
