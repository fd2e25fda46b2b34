"""`backdrop.motion` in training: a striped, lobed blob that drifts and turns behind the robot."""

import numpy as np
import torch
from torch import Tensor

# Many uniform numbers are taken from a scene's few, so that a task with no distractor draws no more of them.
_MIXING = np.sqrt(np.arange(2, 2 + 5 * 18).reshape(5, 18) + 0.5) * 97


def draw_distractors(
    share: np.ndarray, pattern: np.ndarray, seconds: np.ndarray, side: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Colours (n, 3, side * side), and how much of each pixel they cover (n, 1, side * side).

    A blob covers `share` (n, 1) of the picture. `pattern` (n, 5) chooses it and its path, and `seconds`
    (n, 1) says how far along the path it is.
    """
    uniform = torch.as_tensor(pattern @ _MIXING % 1, dtype=torch.float32, device=device)[..., None]
    paint, stripe_paint, phase, pace, style = uniform.split([3, 3, 3, 3, 6], 1)
    stretch, lobes, depth, pitch, contrast, slant = style.split(1, 1)
    time, area = (
        torch.as_tensor(values, dtype=torch.float32, device=device)[..., None] for values in (seconds, share)
    )
    swing = torch.sin(2 * torch.pi * phase + (0.3 + 2.2 * pace) * time)
    axis = (torch.arange(side, device=device) + 0.5) / side - 0.5
    x, y = axis.repeat(side) - 0.4 * swing[:, :1], axis.repeat_interleave(side) - 0.25 * swing[:, 1:2]
    turn = torch.pi * (slant + swing[:, 2:] / 2)
    along = (x * turn.cos() + y * turn.sin()) / (1 + stretch)
    across = (y * turn.cos() - x * turn.sin()) * (1 + stretch)

    ripple = 1 + 0.4 * depth * torch.cos((2 + 4 * lobes).floor() * torch.atan2(across, along))
    inside = (area / torch.pi).sqrt() * ripple - torch.hypot(along, across)
    stripes = contrast * (torch.sin((10 + 90 * pitch) * along) > 0)
    return paint + stripes * (stripe_paint - paint), (side * inside).clamp(0, 1)
