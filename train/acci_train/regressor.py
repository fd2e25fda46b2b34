"""The small network that reads one set of measurements from another."""

import torch
from torch import Tensor, nn


class Regressor(nn.Module):
    """A linear map with a learned bend, which suits the nearly linear geometry of cameras and motion."""

    def __init__(self, inputs: int, outputs: int, hidden: int) -> None:
        super().__init__()
        self.bend = nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, hidden), nn.SiLU())
        self.out = nn.Linear(inputs + hidden, outputs)
        nn.init.zeros_(self.out.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.out(torch.cat([inputs, self.bend(inputs)], -1))


def soft_distance(error: Tensor, knee: float) -> Tensor:
    """|error|, rounded off below `knee`. Unlike a square, it is not ruled by frames that hide the robot."""
    return (error.square() + knee**2).sqrt()
