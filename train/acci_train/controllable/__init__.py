"""Tells what an agent moves from what moves by itself, with no labels (Sawada, 2018)."""
