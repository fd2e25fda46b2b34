"""Looks for a hinged part by trying every direction from its pivot, as a clock hand would."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

DIRECTIONS, ROWS, WIDTH = 48, 9, 5
SPACING = 1.4
"""Pixels between a row's samples."""


class Sweeper(nn.Module):
    """One small network judges every direction, so each frame teaches it about all of them.

    Convolutions must learn a thin part at each angle apart, and in clutter that takes them far longer.
    """

    grid: Tensor

    def __init__(self, side: int, length: float) -> None:
        """`length` is the part's in pixels, seen side on."""
        super().__init__()
        self._side = side
        self.read_row = nn.Linear(3 * WIDTH + 3, 24)
        self.judge = nn.Sequential(nn.Linear(24 * ROWS, 48), nn.ReLU(), nn.Linear(48, 48), nn.ReLU())
        self.out = nn.Linear(48, 1, bias=False)

        forward = _directions()
        sideways = forward.flip(-1) * torch.tensor([-1, 1])
        along = torch.linspace(0.25, 1.3, ROWS).view(-1, 1, 1) * length
        across = (torch.arange(WIDTH) - WIDTH // 2).view(-1, 1) * SPACING
        self.register_buffer(
            "grid", (along * forward[:, None, None] + across * sideways[:, None, None]).flatten(0, 1)
        )

    def forward(self, frames: Tensor, mean: Tensor, pivot: Tensor) -> Tensor:
        """Log-probabilities (n, directions), from frames less their `mean` colour and pivots (n, 2)."""
        grid = (pivot[:, None, None] + self.grid) * (2 / self._side)
        rows = functional.grid_sample(frames, grid, "bilinear", "border", False).transpose(1, 2).flatten(2)
        rows = self.read_row(torch.cat([rows, mean[:, None].expand(-1, rows.shape[1], -1)], -1)).relu()
        return self.out(self.judge(rows.view(len(frames), DIRECTIONS, -1)))[..., 0].log_softmax(-1)


def toward(log_probability: Tensor, offsets: Tensor) -> Tensor:
    """A sweep's log-probability (n, points) for the direction in which each offset (n, points, 2) points."""
    unit = offsets / (offsets.square().sum(-1, keepdim=True) + 1e-6).sqrt()
    # About one direction wide either way, which is as well as the pivot is known.
    nearness = (80 * unit @ _directions(offsets.device).T).softmax(-1)
    return ((nearness @ log_probability.exp()[..., None])[..., 0] + 1e-5).log()


def _directions(device: torch.device | None = None) -> Tensor:
    angles = torch.arange(DIRECTIONS, device=device) * (2 * math.pi / DIRECTIONS)
    return torch.stack([angles.cos(), angles.sin()], -1)
