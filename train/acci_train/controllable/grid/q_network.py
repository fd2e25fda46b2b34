"""The recurrent Q-network of the paper's Figure 10, with many independent copies in one set of tensors."""

import torch
from torch import Tensor, nn

from acci_train.controllable.grid.worlds import ACTIONS

LATENTS = 4


class _Linears(nn.Module):
    def __init__(self, copies: int, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(gain * torch.randn(copies, outputs, inputs) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(copies, outputs, 1))

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, self.weight, values)


class QNetworks(nn.Module):
    """The first half's latents pass through an LSTM, and the second's, which move at random, a plain layer.

    Tensors are (copies, features, batch). An encoder with one half gives zeros for the second.
    """

    def __init__(self, copies: int, units: int) -> None:
        super().__init__()
        self._copies, self._units = copies, units
        self.gates = _Linears(copies, LATENTS + units, 4 * units)
        self.plain = _Linears(copies, LATENTS, units)
        # Small at first, or the rare reward would be lost among the values that the weights make up.
        self.values = _Linears(copies, 2 * units, len(ACTIONS), gain=0.01)

    def blank_memory(self, batch: int) -> Tensor:
        return torch.zeros(self._copies, 2 * self._units, batch)

    def forward(self, latents: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One step: each action's value, and the LSTM's new output and cell."""
        first, second = latents.split(LATENTS, 1)
        output, cell = memory.chunk(2, 1)
        gates, candidate = self.gates(torch.cat([first, output], 1)).split(3 * self._units, 1)
        admit, keep, emit = gates.sigmoid().chunk(3, 1)
        cell = keep * cell + admit * candidate.tanh()
        output = emit * cell.tanh()
        return self.values(torch.cat([output, self.plain(second).relu()], 1)), torch.cat([output, cell], 1)
