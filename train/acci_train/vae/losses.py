"""The terms of SAC-ACCI's VAE loss."""

from typing import NamedTuple

import torch
from torch import Tensor


class Posterior(NamedTuple):
    """A diagonal Gaussian over the slots: (batch, slots) each."""

    mean: Tensor
    log_variance: Tensor

    def sample(self, noise: Tensor) -> Tensor:
        return self.mean + noise * (self.log_variance / 2).exp()


def share_slots(both: Posterior, changed: Tensor) -> Posterior:
    """Average each pair's means and variances, except over the slots in `changed` (pairs, slots) (Eq. 4.6).

    `both` holds every pair's first posterior, then every second one.
    """
    mean, variance = both.mean.view(2, *changed.shape), both.log_variance.exp().view(2, *changed.shape)
    mean, variance = (torch.where(changed, value, value.mean(0)).flatten(0, 1) for value in (mean, variance))
    return Posterior(mean, variance.log())


def divergence(posterior: Posterior) -> Tensor:
    """KL from the unit Gaussian in nats, summed over slots and averaged over the batch."""
    mean, log_variance = posterior
    return (mean.square() + log_variance.exp() - log_variance - 1).sum(-1).mean() / 2


def infer_changed(both: Posterior) -> Tensor:
    """Ada-GVAE's guess (pairs, slots) at what differs within each pair.

    A slot has changed if the KL divergence between its two posteriors is in the upper half of the range
    that the pair's slots span.
    """
    (first, second), (log_first, log_second) = (values.detach().chunk(2) for values in both)
    log_ratio = log_first - log_second
    apart = (log_ratio.exp() + (first - second).square() / log_second.exp() - log_ratio - 1) / 2
    return apart >= (apart.amin(-1, keepdim=True) + apart.amax(-1, keepdim=True)) / 2


def squared_error(drawn: Tensor, frames: Tensor) -> Tensor:
    """Summed over a frame and averaged over the batch."""
    return (drawn - frames).square().sum() / len(frames)


def bernoulli_error(drawn: Tensor, frames: Tensor) -> Tensor:
    """Minus the log-likelihood in nats, summed over a frame and averaged over the batch."""
    drawn = drawn.clamp(0, 1)
    return -torch.lerp((1 - drawn + 1e-7).log(), (drawn + 1e-12).log(), frames).sum() / len(frames)
