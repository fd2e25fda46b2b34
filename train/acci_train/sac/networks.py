"""The actor, which sees only what a robot has, and the twin critics, which see the true state."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from acci_train.recipes.settings import SacSettings
from acci_train.regressor import Regressor


class Estimator(nn.Module):
    """A learned filter. It skips misread frames, and finds the delay and a lasting bias from the motion."""

    def __init__(self, features: int, state: int, hidden: int) -> None:
        super().__init__()
        self.memory = nn.LSTM(features, hidden, batch_first=True)
        self.read = Regressor(features + hidden, state, hidden)

    def forward(self, observation: Tensor, steps: int) -> Tensor:
        """The state (n, steps, state) at the last `steps` of an observation (n, history, features)."""
        return self.read(torch.cat([observation, self.memory(observation)[0]], -1)[:, -steps:])


class Actor(nn.Module):
    """Estimates the critics' state from its history, then acts on that belief as a squashed Gaussian.

    The estimator learns from the true state, far sooner than rewards would teach it. Actions are scaled to
    [-1, 1].
    """

    def __init__(self, observation: Sequence[int], state: int, actions: int, settings: SacSettings) -> None:
        """`observation` is its shape: (history, features)."""
        super().__init__()
        hidden, estimates = settings.hidden, settings.estimator_updates > 0
        self.estimator = Estimator(observation[1], state, settings.estimator_hidden) if estimates else None
        self._log_std_range = settings.log_std_range
        self.belief_size = state if estimates else math.prod(observation)
        self.layers = nn.Sequential(
            nn.Linear(self.belief_size, hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
            nn.Linear(hidden, 2 * actions),
        )
        if settings.layer_norm:
            self.layers.insert(0, nn.LayerNorm(self.belief_size))

    def forward(self, observation: Tensor) -> Tensor:
        """The action without exploration."""
        return self.layers(self.believe(observation)).chunk(2, -1)[0].tanh()

    def believe(self, observation: Tensor) -> Tensor:
        """The estimated state. Without an estimator, the actor acts on the observation itself."""
        return (self.estimator(observation, 1) if self.estimator else observation).flatten(1)

    @torch.no_grad()
    def decide(
        self, observation: Tensor, noise: Tensor, hint: tuple[Tensor, Tensor] | None = None
    ) -> dict[str, Tensor]:
        """`hint` is the true state, and how far to pull each robot's belief towards it."""
        belief = self.believe(observation)
        if hint and self.estimator:
            belief = belief.lerp(*hint)
        return {"belief": belief, "action": self.sample(belief, noise)[0]}

    def sample(self, belief: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """An action for standard normal `noise`, and its log-probability."""
        mean, spread = self.layers(belief).chunk(2, -1)
        low, high = self._log_std_range
        log_std = low + (high - low) * (spread + 1).sigmoid()
        unsquashed = mean + noise * log_std.exp()
        log_slope = 2 * (math.log(2) - unsquashed - functional.softplus(-2 * unsquashed))
        log_density = -(noise.square() + math.log(2 * math.pi)) / 2 - log_std
        return unsquashed.tanh(), (log_density - log_slope).sum(-1)


class TwinCritics(nn.Module):
    """Two independent Q-functions, stacked so that each layer is one batched product."""

    def __init__(self, state: int, actions: int, settings: SacSettings) -> None:
        super().__init__()
        self.norm, hidden = nn.LayerNorm(state) if settings.layer_norm else nn.Identity(), settings.hidden
        sizes = [(state + actions, hidden), (hidden, hidden), (hidden, 1)]
        self.weights = nn.ParameterList((2 * torch.rand(2, n, m) - 1) / math.sqrt(n) for n, m in sizes)
        self.biases = nn.ParameterList((2 * torch.rand(2, 1, m) - 1) / math.sqrt(n) for n, m in sizes)

    def forward(self, state: Tensor, action: Tensor) -> Tensor:
        """Values (2, n)."""
        (first, second, last), (first_bias, second_bias, last_bias) = self.weights, self.biases
        inputs = torch.cat([self.norm(state), action], -1).expand(2, -1, -1)
        hidden = torch.baddbmm(first_bias, inputs, first).relu_()
        hidden = torch.baddbmm(second_bias, hidden, second).relu_()
        return torch.baddbmm(last_bias, hidden, last)[..., 0]
