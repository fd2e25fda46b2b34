"""What the actor is given: its last readings of the camera, and its own last actions."""

from dataclasses import dataclass

import torch
from torch import Tensor

from acci_train.recipes.settings import BLOCK, ObservationSettings

# Frame-to-frame changes of the scaled state are about a fifth of its range.
CHANGE_GAIN = 5.0


@dataclass(frozen=True)
class Observer:
    settings: ObservationSettings
    trust: int | None
    """Which reading says how far the others can be trusted, if one does."""

    def __call__(self, readings: Tensor, actions: Tensor) -> Tensor:
        """From histories of scaled readings (n, steps, readings) and scaled actions (n, steps, actions).

        The recent steps show the motion. The older ones, in blocks, show what stays the same: where the
        camera is, how strong the motor is, and how late the frames come.
        """
        settings = self.settings
        older, recent = readings.tensor_split([-settings.recent_steps], 1)
        parts = [recent]
        if settings.changes:
            parts.append((CHANGE_GAIN * (recent[:, 1:] - recent[:, :-1])).clamp(-2, 2))
        if settings.actions:
            parts.append(actions[:, -settings.recent_steps :])
        if settings.older_blocks:
            parts.append(self._average(older.unflatten(1, (-1, BLOCK))))
        if settings.older_blocks and settings.actions:
            parts.append(actions[:, : -settings.recent_steps].unflatten(1, (-1, BLOCK)).mean(2))
        return torch.cat([part.flatten(1) for part in parts], -1)

    def _average(self, blocks: Tensor) -> Tensor:
        if self.trust is None:
            return blocks.mean(2)
        weight = (blocks[..., self.trust, None] + 1).square() + 0.05
        return (weight * blocks).sum(2) / weight.sum(2)
