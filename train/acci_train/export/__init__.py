"""Turns a trainer into a bundle, and checks that the bundle acts as the trainer would."""

from acci_train.export.bundling import export_bundle

__all__ = ["export_bundle"]
