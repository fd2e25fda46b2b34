"""Reads a picture between its pixels."""

from torch import Tensor
from torch.nn import functional


def sample(pictures: Tensor, points: Tensor) -> Tensor:
    """Square pictures (n, channels, side, side) at points (n, rows, columns, 2) that run from -1 to 1.

    Points outside read the nearest edge. Clamping them is three times faster in ONNX Runtime than border
    padding, and does not crash on the NaN of a run that has diverged.
    """
    edge = 1 - 1 / pictures.shape[-1]
    return functional.grid_sample(pictures, points.clamp(-edge, edge), align_corners=False)
