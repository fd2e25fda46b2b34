"""Run a trained bundle on camera frames, without torch, a simulator or ROS."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from acci_deploy.policy import Policy, Step

__all__ = ["Policy", "Step"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `robot-acci --help` does not wait for ONNX Runtime and OpenCV.
    if name in __all__:
        return getattr(import_module("acci_deploy.policy"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
