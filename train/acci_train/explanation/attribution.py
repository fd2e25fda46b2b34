"""Where in a frame each slot is read: saliency and Grad-CAM (section 5.4.3)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from captum.attr import LayerAttribution, LayerGradCam, LayerGradientXActivation, Saliency
from torch import Tensor, nn


@dataclass(frozen=True)
class Attribution:
    """Maps (slots, height, width), none of them negative."""

    saliency: np.ndarray
    grad_cam: np.ndarray
    local_cam: np.ndarray
    """Grad-CAM without its averaging of gradients over the picture, which hides where positions are read."""


def attribute(
    encode: Callable[[Tensor], Tensor], layer: nn.Module, frame: np.ndarray, slots: int
) -> Attribution:
    """`encode` takes frames (n, 3, height, width) from 0 to 1 through `layer`. `frame` is uint8 RGB."""
    frames = (torch.tensor(frame).permute(2, 0, 1) / 255).repeat(slots, 1, 1, 1).requires_grad_()
    targets = list(range(slots))
    saliency = Saliency(encode).attribute(frames, targets).amax(1)
    grad_cam = LayerGradCam(encode, layer).attribute(frames, targets)
    local_cam = LayerGradientXActivation(encode, layer).attribute(frames, targets).sum(1, keepdim=True)
    # A class has evidence for it, but a latent's sign is arbitrary, so the size is kept in place of a ReLU.
    cams = (
        LayerAttribution.interpolate(cam.abs(), frame.shape[:2], "bilinear")[:, 0]
        for cam in (grad_cam, local_cam)
    )
    return Attribution(*(maps.detach().numpy() for maps in (saliency, *cams)))
