"""Fitting a camera model to views of a board."""
