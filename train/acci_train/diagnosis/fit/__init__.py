"""Fits the simulator to a recording: the picture by rendering and comparing, then the motion."""
