"""Muon (Jordan et al., 2024) for convolutions and in float32, neither of which torch's own offers."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn


class Muon(torch.optim.Optimizer):
    """Momentum whose singular values are pushed to one, scaled so that it shares Adam's learning rate."""

    def __init__(
        self, weights: Iterable[Tensor], lr: float, momentum: float = 0.9, decay: float = 0.05
    ) -> None:
        super().__init__(weights, {"lr": lr, "momentum": momentum, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if not self.state[weight]:
                    self.state[weight]["velocity"] = torch.zeros_like(weight)
                velocity = self.state[weight]["velocity"].lerp_(weight.grad, 1 - group["momentum"])
                update = _orthogonalize(weight.grad.lerp(velocity, group["momentum"]).flatten(1))
                weight.mul_(1 - group["lr"] * group["decay"])
                weight.sub_(update.view(weight.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)


def muon_and_adam(network: nn.Module, outputs: list[nn.Module], rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden layers' weights; Adam for biases, tables and the layers in `outputs`."""
    kinds = nn.Conv2d, nn.ConvTranspose2d, nn.Linear, nn.LSTM
    layers = [layer for layer in network.modules() if isinstance(layer, kinds) and layer not in outputs]
    hidden = [weight for layer in layers for weight in layer.parameters() if weight.ndim > 1]
    others = [tensor for tensor in network.parameters() if not any(tensor is weight for weight in hidden)]
    return [Muon(hidden, rate), torch.optim.Adam(others, rate, betas=(0.9, 0.99), fused=True)]


def _orthogonalize(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize(matrix.T).T.contiguous()
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix
