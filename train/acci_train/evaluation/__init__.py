"""Closed-loop evaluation of a bundle on rigs."""
