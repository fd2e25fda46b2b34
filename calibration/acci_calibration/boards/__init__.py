"""Calibration boards: their layout, finding them in pictures, and printing them."""
