"""The encoder's first look: a heat map for each end of each part, at a quarter of the frame's size."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from acci_train.tasks import Task
from acci_train.tasks.camera import focal_length
from acci_train.vae.sweeper import Sweeper

CELL = 4


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2)
    nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(layer, nn.ReLU(inplace=True))


def cell_centres(side: int) -> Tensor:
    """Along one axis, in pixels from the frame's centre."""
    return (torch.arange(side // CELL) + 0.5) * CELL - side / 2


def cell_grid(side: int) -> Tensor:
    """Every cell's centre (cells, 2), right and down, in the order of a flattened map."""
    line = cell_centres(side)
    return torch.cartesian_prod(line, line).flip(-1)


def cell_shares(positions: Tensor, centres: Tensor) -> Tensor:
    """(..., cells): each position shared between its two nearest cells, whose mean is then the position."""
    return (1 - (positions[..., None] - centres).abs() / CELL).clamp(min=0)


def filled_cells(layers: Tensor) -> Tensor:
    """The share (n, parts, rows, columns) of each cell that each part fills, from a render's layers."""
    cells = functional.avg_pool2d(layers.float(), CELL) / 255
    shading, covered = cells[:, :-2], cells[:, -1:]
    return covered * shading / (shading.sum(1, keepdim=True) + 1e-6)


class Finder(nn.Module):
    """A small U-Net. Positions are in pixels right of and below the frame's centre."""

    cells: Tensor
    moments: Tensor
    to_squared_distance: Tensor
    sees_color: Tensor

    def __init__(self, task: Task, channels: tuple[int, int, int, int]) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth = channels
        side, parts = task.camera.width, len(task.parts)
        count = side // CELL
        self.to_half = nn.Conv2d(3, half, 4, 2, 1)
        nn.init.kaiming_normal_(self.to_half.weight)
        self.to_quarter = conv(half, quarter, 4, 2)
        self.to_eighth = nn.Sequential(conv(quarter, eighth, 3, 2), conv(eighth, eighth))
        self.to_sixteenth = nn.Sequential(
            conv(eighth, sixteenth, 3, 2), conv(sixteenth, sixteenth), nn.Conv2d(sixteenth, 4 * eighth, 1)
        )
        self.up_from_eighth = nn.Sequential(conv(eighth, eighth), nn.Conv2d(eighth, quarter, 1))
        self.merge = conv(quarter, quarter)
        self.to_maps = nn.Conv2d(quarter, 3 * parts, 1)
        self._parts, self._edge = parts, (side - CELL) / 2
        self.to_maps.bias = nn.Parameter(torch.full((3 * parts,), -3.0))  # Most cells are empty.
        # The camera hardly moves, so where a feature lies says much about what it is.
        self.place = nn.Parameter(torch.zeros(1, quarter, count, count))
        self.register_buffer("cells", cell_centres(side), persistent=False)
        self.register_buffer("sees_color", torch.arange(half) % 2.0, persistent=False)
        x, y = cell_grid(side).T
        one, square = torch.ones_like(x), x * x + y * y
        self.register_buffer("moments", torch.stack([x, y, one, square], 1), persistent=False)
        self.register_buffer(
            "to_squared_distance", torch.stack([-2 * x, -2 * y, square, one]), persistent=False
        )

        swinging = [
            (2 * index + part.pivot, part) for index, part in enumerate(task.parts) if part.pivot is not None
        ]
        self._pivots = [pivot for pivot, _ in swinging]
        pixels_per_metre = focal_length(task.camera) / task.camera.focus_distance
        lengths = [float(np.linalg.norm(part.ends[1] - part.ends[0])) for _, part in swinging]
        self.sweepers = nn.ModuleList(Sweeper(side, pixels_per_metre * length) for length in lengths)

    def forward(self, frames: Tensor, mean: Tensor) -> tuple[Tensor, Tensor]:
        """From frames less their `mean` colour: log-probabilities (n, ends, rows, columns) of where each end
        lies, and logits (n, parts, rows, columns) of how much of each cell a part fills.
        """
        # Half the filters get the mean back, and so see colours. The others see only contrast.
        restored = mean @ (self.to_half.weight.sum((2, 3)).T * self.sees_color)
        half = self.to_half(frames).add_(restored[..., None, None]).relu_()
        quarter = self.to_quarter(half) + self.place
        eighth = self.to_eighth(quarter)
        eighth = eighth + functional.pixel_shuffle(self.to_sixteenth(eighth), 2)
        merged = self.merge(quarter + functional.interpolate(self.up_from_eighth(eighth), scale_factor=2.0))
        heat, fill = self.to_maps(merged).float().split(2 * self._parts, 1)
        maps = heat.flatten(2)
        with torch.autocast(frames.device.type, enabled=False):
            if self._pivots:
                each = list(maps.unbind(1))
                for index, sweeper in zip(self._pivots, self.sweepers):
                    pivot, _ = self.locate(each[index].detach().log_softmax(-1))
                    each[index ^ 1] = each[index ^ 1] + sweeper(frames, mean, pivot, self.moments[:, :2])
                maps = torch.stack(each, 1)
        return maps.log_softmax(-1).view(heat.shape), fill

    def locate(self, log_heat: Tensor) -> tuple[Tensor, Tensor]:
        """From maps (..., cells): positions (..., 2), and the probability (..., 1) that each is right.

        Only the cells around the peak are averaged, so that a look-alike elsewhere cannot drag a point.
        """
        near = self.moments[log_heat.argmax(-1)] @ self.to_squared_distance < 3 * CELL**2
        position, certainty, _ = ((log_heat.exp() * near) @ self.moments).split([2, 1, 1], -1)
        return position / certainty, certainty

    def loss(self, log_heat: Tensor, points: Tensor) -> Tensor:
        """Cross-entropy against each true point spread over its four cells."""
        inside = points.clamp(-self._edge, self._edge)
        across, down = cell_shares(inside, self.cells).unbind(-2)
        return -(log_heat * down[..., None] * across[..., None, :]).sum((1, 2, 3)).mean()

    def spread(self, log_heat: Tensor, points: Tensor) -> Tensor:
        """The mean distance (n,) in pixels from the heat to `points`."""
        across, down = ((points[..., None] - self.cells) ** 2).unbind(-2)
        return (log_heat.exp() * (down[..., None] + across[..., None, :]).sqrt()).sum((-2, -1)).mean(-1)
