"""The encoder's first look: a heat map for each end of each part, at a quarter of the frame's size."""

import torch
from torch import Tensor, nn
from torch.nn import functional

CELL = 4


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2)
    nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(layer, nn.ReLU(inplace=True))


class Finder(nn.Module):
    """A small U-Net. Positions are in pixels right of and below the frame's centre."""

    cells: Tensor

    def __init__(self, side: int, points: int, channels: tuple[int, int, int, int]) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth = channels
        count = side // CELL
        self.to_quarter = nn.Sequential(conv(3, half, 4, 2), conv(half, quarter, 4, 2))
        self.to_eighth = nn.Sequential(conv(quarter, eighth, 3, 2), conv(eighth, eighth))
        self.to_sixteenth = nn.Sequential(
            conv(eighth, sixteenth, 3, 2), conv(sixteenth, sixteenth), nn.Conv2d(sixteenth, 4 * eighth, 1)
        )
        self.up_from_eighth = nn.Sequential(conv(eighth, eighth), nn.Conv2d(eighth, quarter, 1))
        self.to_heat = nn.Sequential(conv(quarter, quarter), nn.Conv2d(quarter, points, 1))
        # The camera hardly moves, so where a feature lies says much about what it is.
        self.place = nn.Parameter(torch.zeros(1, quarter, count, count))
        self.register_buffer("cells", (torch.arange(count) + 0.5) * CELL - side / 2)

    def forward(self, frames: Tensor) -> Tensor:
        """Log-probabilities (n, points, rows, columns) of where each point lies."""
        quarter = self.to_quarter(frames) + self.place
        eighth = self.to_eighth(quarter)
        eighth = eighth + functional.pixel_shuffle(self.to_sixteenth(eighth), 2)
        heat = self.to_heat(quarter + functional.interpolate(self.up_from_eighth(eighth), scale_factor=2.0))
        return heat.float().flatten(2).log_softmax(-1).view(heat.shape)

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
