"""What the actor is given: its last readings of the camera, and its own last actions."""

import torch
from torch import Tensor

from acci_train.recipes.settings import ObservationSettings

# Frame-to-frame changes of the scaled state are about a fifth of its range.
CHANGE_GAIN = 5.0


def observe(readings: Tensor, actions: Tensor | None, settings: ObservationSettings) -> Tensor:
    """(n, steps, features), from histories (n, steps, ...) of scaled readings and the actions before them."""
    parts = [readings]
    if settings.changes:
        before = torch.cat([readings[:, :1], readings[:, :-1]], 1)
        parts.append((CHANGE_GAIN * (readings - before)).clamp(-2, 2))
    if settings.actions and actions is not None:
        parts.append(actions)
    return torch.cat(parts, -1)
