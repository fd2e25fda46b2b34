"""Splits a robot's footage into what its commands move and what moves by itself. It needs no torch."""
