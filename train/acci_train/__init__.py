"""Tasks, simulators, SAC-ACCI, export and evaluation."""
