"""What ties each latent to an action. `changes` is (states, actions, outcomes, latents): f(x') - f(x)."""

import torch
from torch import Tensor

from acci_train.controllable.grid.settings import Objective

# What an average move should add to a latent. Eleven of them cross the world inside tanh's range.
STRIDE = 0.13


def selectivity(changes: Tensor) -> Tensor:
    """The bracket of Eq. 3, summed over outcomes: (states, latents, actions)."""
    size = changes.abs()
    share = size / (size.sum(-1, keepdim=True) + 1e-6)
    return torch.log(1 / changes.shape[-1] + share).sum(2).mT


def unsteadiness(changes: Tensor) -> Tensor:
    """How far each action is from raising each latent by one stride: (states, latents, actions).

    Selectivity is the same for any bending of a latent's scale, and this is least for a straight one. The
    logarithm discounts the jumps back to the start.
    """
    return torch.log1p((changes / STRIDE - 1) ** 2).mean(2).mT


def control_loss(changes: Tensor, policies: Tensor, settings: Objective) -> Tensor:
    """`policies` is (states, latents, actions)."""
    cost = -settings.selectivity * selectivity(changes) + settings.steadiness * unsteadiness(changes)
    if settings.reinforce:
        choice = torch.distributions.Categorical(policies, validate_args=False)
        actions = choice.sample()
        paid = cost.gather(-1, actions[..., None])[..., 0]
        expected = paid + paid.detach() * choice.log_prob(actions)
    else:
        expected = (policies * cost).sum(-1)
    # Least when every action has a policy, which puts two latents on each axis.
    neglect = -policies.mean((0, 1)).log().sum()
    return expected.sum(1).mean() + settings.steadiness * neglect
