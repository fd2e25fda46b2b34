"""Looks for a hinged part by trying every direction from its pivot, as a clock hand would."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from acci_train.vae.sampling import sample

DIRECTIONS, ROWS, WIDTH = 36, 7, 5
SPACING = 1.4
"""Pixels between a row's samples."""
# The verdict is drawn as a dial of this many points a side, which reaches this many part lengths either way.
DIAL, DIAL_REACH = 24, 1.4


class Sweeper(nn.Module):
    """One small network judges every direction, so each frame teaches it about all of them.

    Convolutions must learn a thin part at each angle apart, and in clutter that takes them far longer.
    """

    grid: Tensor
    wedges: Tensor

    def __init__(self, side: int, length: float) -> None:
        """`length` is the part's in pixels, seen side on."""
        super().__init__()
        self._side, self._reach = side, DIAL_REACH * length * DIAL / (DIAL - 1)
        self.read_row = nn.Linear(3 * WIDTH + 3, 24)
        self.judge = nn.Sequential(nn.Linear(24 * ROWS, 48), nn.ReLU(), nn.Linear(48, 48), nn.ReLU())
        self.out = nn.Linear(48, 1, bias=False)

        angles = torch.arange(DIRECTIONS) * (2 * math.pi / DIRECTIONS)
        forward = torch.stack([angles.cos(), angles.sin()], -1)
        sideways = forward.flip(-1) * torch.tensor([-1, 1])
        along = torch.linspace(0.3, 1.25, ROWS).view(-1, 1, 1) * length
        across = (torch.arange(WIDTH) - WIDTH // 2).view(-1, 1) * SPACING
        grid = (along * forward[:, None, None] + across * sideways[:, None, None]).flatten(0, 1)
        self.register_buffer("grid", grid * (2 / side), persistent=False)

        line = torch.linspace(-1, 1, DIAL)
        points = functional.normalize(torch.cartesian_prod(line, line).flip(-1), dim=-1)
        # About one direction wide either way, which is as well as the pivot is known.
        self.register_buffer("wedges", (60 * forward @ points.T).softmax(0), persistent=False)

    def forward(self, frames: Tensor, mean: Tensor, pivot: Tensor, points: Tensor) -> Tensor:
        """Log-probabilities (n, points) that the part points from `pivot` (n, 2) to each of `points` (p, 2).

        `frames` have had their `mean` colour taken off.
        """
        count, pivot = len(frames), pivot[:, None, None]
        rows = sample(frames, pivot * (2 / self._side) + self.grid)
        from_row, from_mean = self.read_row.weight[:, :-3], self.read_row.weight[:, -3:]
        rows = rows.transpose(1, 2).flatten(2) @ from_row.T
        rows = rows.add_(functional.linear(mean, from_mean, self.read_row.bias)[:, None]).relu_()
        chances = self.out(self.judge(rows.view(count * DIRECTIONS, -1))).view(count, -1).softmax(-1)
        dial = (chances @ self.wedges).view(count, 1, DIAL, DIAL)
        toward = sample(dial, (points - pivot) / self._reach)
        return (toward.view(count, -1) + 1e-5).log()
