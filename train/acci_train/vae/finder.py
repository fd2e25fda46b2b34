"""The encoder's first look: a heat map for each end of each part, at a quarter of the frame's size."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from acci_train.tasks import Task
from acci_train.tasks.camera import focal_length
from acci_train.vae.sweeper import Sweeper, toward

CELL = 4


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2)
    nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(layer, nn.ReLU(inplace=True))


class Finder(nn.Module):
    """A small U-Net. Positions are in pixels right of and below the frame's centre."""

    cells: Tensor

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
        self._parts = parts
        self.to_maps.bias = nn.Parameter(torch.full((3 * parts,), -3.0))  # Most cells are empty.
        # The camera hardly moves, so where a feature lies says much about what it is.
        self.place = nn.Parameter(torch.zeros(1, quarter, count, count))
        self.register_buffer("cells", (torch.arange(count) + 0.5) * CELL - side / 2)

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
        weight = self.to_half.weight
        restored = mean @ weight.sum((2, 3)).T * (torch.arange(len(weight), device=weight.device) % 2)
        half = self.to_half(frames).add_(restored[..., None, None]).relu_()
        quarter = self.to_quarter(half) + self.place
        eighth = self.to_eighth(quarter)
        eighth = eighth + functional.pixel_shuffle(self.to_sixteenth(eighth), 2)
        merged = self.merge(quarter + functional.interpolate(self.up_from_eighth(eighth), scale_factor=2.0))
        heat, fill = self.to_maps(merged).float().split(2 * self._parts, 1)
        maps = list(heat.flatten(2).log_softmax(-1).view(heat.shape).split(1, 1))
        cells = torch.stack(torch.meshgrid(self.cells, self.cells, indexing="xy"), -1).view(-1, 2)
        with torch.autocast(frames.device.type, enabled=False):
            for index, sweeper in zip(self._pivots, self.sweepers):
                pivot, _ = self.locate(maps[index].detach())
                evidence = toward(sweeper(frames, mean, pivot[:, 0]), cells - pivot)
                tip = index ^ 1
                maps[tip] = (maps[tip].flatten(1) + evidence).log_softmax(-1).view_as(maps[tip])
        return torch.cat(maps, 1), fill

    def locate(self, log_heat: Tensor) -> tuple[Tensor, Tensor]:
        """Positions (n, points, 2), and the probability (n, points) that each is right.

        Only the cells around the peak are averaged, so that a look-alike elsewhere cannot drag a point.
        """
        heat, count = log_heat.exp(), len(self.cells)
        peak = heat.flatten(2).argmax(-1, keepdim=True)
        index = torch.arange(count, device=heat.device)
        rows, columns = (index - peak // count).abs() <= 1, (index - peak % count).abs() <= 1
        near = heat * (rows[..., None] & columns[..., None, :])
        certainty = near.sum((-2, -1))
        position = torch.stack([near.sum(-2) @ self.cells, near.sum(-1) @ self.cells], -1)
        return position / certainty[..., None], certainty

    def loss(self, log_heat: Tensor, points: Tensor) -> Tensor:
        """Cross-entropy against each true point spread over its four cells, whose mean is then the point."""
        inside = points.clamp(self.cells[0], self.cells[-1])
        across, down = (1 - (inside[..., None] - self.cells).abs() / CELL).clamp(min=0).unbind(-2)
        return -(log_heat * down[..., None] * across[..., None, :]).sum((1, 2, 3)).mean()

    def spread(self, log_heat: Tensor, points: Tensor) -> Tensor:
        """The mean distance (n,) in pixels from the heat to `points`."""
        across, down = ((points[..., None] - self.cells) ** 2).unbind(-2)
        return (log_heat.exp() * (down[..., None] + across[..., None, :]).sqrt()).sum((-2, -1)).mean(-1)
