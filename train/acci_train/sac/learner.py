"""UpdatePolicy of Algorithm 3: soft actor-critic with twin critics and a learned temperature."""

import copy
import math

import numpy as np
import torch
from torch import Tensor, nn

from acci_train.muon import muon_and_adam
from acci_train.recipes.settings import SacSettings
from acci_train.regressor import soft_distance
from acci_train.sac.buffer import Batch, ReplayBuffer
from acci_train.sac.networks import Actor, TwinCritics


class Sac(nn.Module):
    def __init__(
        self, observation: int, state: int, action: int, settings: SacSettings, device: torch.device
    ) -> None:
        super().__init__()
        self.settings, self._actions = settings, action
        self.actor = Actor(observation, state, action, settings.hidden)
        self.critics = TwinCritics(state + action, settings.hidden)
        self.targets = copy.deepcopy(self.critics).requires_grad_(False)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(settings.start_temperature)))
        self.to(device)
        self._critic_parameters: list[Tensor] = [*self.critics.parameters()]
        self._target_parameters: list[Tensor] = [*self.targets.parameters()]
        self._actor_parameters: list[Tensor] = [*self.actor.layers.parameters(), self.log_temperature]
        self.optimizers: list[torch.optim.Optimizer] = [
            torch.optim.Adam(parameters, settings.learning_rate, fused=True)
            for parameters in (self._critic_parameters, self._actor_parameters)
        ]
        estimator = self.actor.estimator
        self.optimizers += muon_and_adam(estimator, [estimator.out], settings.estimator_learning_rate)

    def learn(self, buffer: ReplayBuffer, rng: np.random.Generator) -> dict[str, float]:
        """One iteration's updates. Gives the last losses."""
        settings = self.settings
        shape = settings.updates, settings.batch_size
        drawn = buffer.sample(math.prod(shape), settings.lookahead, settings.discount, rng)
        noises = torch.from_numpy(rng.standard_normal((2, *shape, self._actions), np.float32)).to(
            drawn.action
        )
        terms = self._update_estimator(drawn)
        with torch.no_grad():
            now, later = (
                torch.cat([self.actor.estimator(chunk) for chunk in observations.split(1024)])
                for observations in (drawn.observation, drawn.later_observation)
            )
        drawn = drawn._replace(observation=now, later_observation=later)
        for update, fields in enumerate(zip(*(field.split(settings.batch_size) for field in drawn))):
            batch = Batch(*fields)
            terms |= self._update_critics(batch, noises[0, update])
            if update % settings.actor_every == 0:
                terms |= self._update_actor(batch, noises[1, update])
                with torch.no_grad():
                    torch._foreach_lerp_(
                        self._target_parameters, self._critic_parameters, settings.target_rate
                    )
        return {name: value.item() for name, value in terms.items()}

    def _update_estimator(self, drawn: Batch) -> dict[str, Tensor]:
        estimator, updates = self.actor.estimator, self.settings.estimator_updates
        for observation, state in zip(drawn.observation.chunk(updates), drawn.state.chunk(updates)):
            loss = soft_distance(estimator(observation) - state, 0.05).sum(-1).mean()
            estimator.zero_grad()
            loss.backward()
            for optimizer in self.optimizers[2:]:
                optimizer.step()
        return {"estimator_loss": loss.detach()}

    def _update_critics(self, batch: Batch, noise: Tensor) -> dict[str, Tensor]:
        with torch.no_grad():
            action, log_probability = self.actor.sample(batch.later_observation, noise)
            value = (
                self.targets(batch.later_state, action).amin(0) - self.log_temperature.exp() * log_probability
            )
            target = batch.reward + batch.discount * value
        loss = nn.functional.huber_loss(
            self.critics(batch.state, batch.action), target.expand(2, -1), delta=3.0
        )
        _descend(self.optimizers[0], loss, self._critic_parameters)
        return {"critic_loss": loss.detach()}

    def _update_actor(self, batch: Batch, noise: Tensor) -> dict[str, Tensor]:
        action, log_probability = self.actor.sample(batch.observation, noise)
        temperature, entropy = self.log_temperature.detach().exp(), -log_probability.mean()
        loss = -self.critics(batch.state, action).amin(0).mean() - temperature * entropy
        temperature_loss = self.log_temperature * (
            entropy.detach() - self.settings.target_entropy * self._actions
        )
        _descend(self.optimizers[1], loss + temperature_loss, self._actor_parameters)
        return {"actor_loss": loss.detach(), "entropy": entropy.detach(), "temperature": temperature}


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor, parameters: list[Tensor]) -> None:
    for parameter, gradient in zip(parameters, torch.autograd.grad(loss, parameters)):
        parameter.grad = gradient.contiguous()  # Fused Adam assumes the parameter's layout.
    optimizer.step()
