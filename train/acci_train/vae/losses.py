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
