"""UpdatePolicy of Algorithm 3: soft actor-critic with twin critics and a learned temperature."""

import copy
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from acci_train.hardware import upload
from acci_train.muon import muon_and_adam
from acci_train.recipes.settings import SacSettings
from acci_train.regressor import soft_distance
from acci_train.sac.buffer import ReplayBuffer
from acci_train.sac.eyes import Eyes
from acci_train.sac.networks import Actor, Estimator, TwinCritics


class Batch(NamedTuple):
    """A belief is the actor's input, and a state the critics'."""

    belief: Tensor
    later_belief: Tensor
    state: Tensor
    later_state: Tensor
    action: Tensor
    reward: Tensor
    discount: Tensor


class Sac(nn.Module):
    def __init__(
        self, observation: Sequence[int], state: int, action: int, settings: SacSettings, device: torch.device
    ) -> None:
        super().__init__()
        self.settings, self._actions = settings, action
        self.actor = Actor(observation, state, action, settings)
        self.critics_read = "state" if settings.critics_see_state else "belief"
        critic_inputs = state if settings.critics_see_state else self.actor.belief_size
        self.critics = TwinCritics(critic_inputs, action, settings)
        self.targets = copy.deepcopy(self.critics).requires_grad_(False)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(settings.start_temperature)))
        self.to(device)
        self._critic_parameters: list[Tensor] = [*self.critics.parameters()]
        self._target_parameters: list[Tensor] = [*self.targets.parameters()]
        self._target_rates = [settings.target_rate] * len(self._target_parameters)
        self._actor_parameters: list[Tensor] = [*self.actor.layers.parameters(), self.log_temperature]
        temperature = {
            "lr": settings.temperature_learning_rate,
            "betas": (settings.temperature_momentum, 0.999),
        }
        actor_groups: list[dict[str, Any]] = [
            {"params": self.actor.layers.parameters()},
            {"params": [self.log_temperature]} | temperature,
        ]
        self.optimizers: list[torch.optim.Optimizer] = [
            torch.optim.Adam(self.critics.parameters(), settings.learning_rate, fused=True),
            torch.optim.Adam(actor_groups, settings.learning_rate, fused=True),
        ]
        if estimator := self.actor.estimator:
            self.optimizers += muon_and_adam(
                estimator, [estimator.read.out], settings.estimator_learning_rate
            )

    def share_gradients(self, encoder: nn.Module) -> None:
        """Let the critics' loss train this encoder too. Their targets then look through a slow copy of it."""
        self.target_encoder, weights = copy.deepcopy(encoder).requires_grad_(False), [*encoder.parameters()]
        self.optimizers[0].add_param_group({"params": weights})
        self._critic_parameters += weights
        self._target_parameters += self.target_encoder.parameters()
        self._target_rates += [self.settings.encoder_target_rate] * len(weights)

    def learn(self, buffer: ReplayBuffer, eyes: Eyes, rng: np.random.Generator) -> dict[str, float]:
        """One iteration's updates, on the beliefs that the actor had at the time. Gives the last losses."""
        settings, estimator = self.settings, self.actor.estimator
        terms = self._update_estimator(estimator, buffer, eyes, rng) if estimator else {}
        count = settings.updates * settings.batch_size
        now, later, reward, discount = buffer.sample(count, settings.lookahead, settings.discount, rng)
        inputs = (
            buffer.read(name, places) for name in ("belief", self.critics_read) for places in (now, later)
        )
        fields = *inputs, buffer.read("action", now), reward, discount
        for number, batch in enumerate(zip(*(field.split(settings.batch_size) for field in fields))):
            terms |= self.update(Batch(*batch), number, rng)
        return {name: value.item() for name, value in terms.items()}

    def update(self, batch: Batch, number: int, rng: np.random.Generator) -> dict[str, Tensor]:
        """The gradient step of this `number` in its iteration."""
        noises = upload(rng.standard_normal((2, *batch.action.shape), np.float32), batch.action.device)
        terms = self._update_critics(batch, noises[0])
        if number % self.settings.actor_every == 0:
            terms |= self._update_actor(batch, noises[1])
            with torch.no_grad():
                torch._foreach_lerp_(self._target_parameters, self._critic_parameters, self._target_rates)
        return terms

    def _update_estimator(
        self, estimator: Estimator, buffer: ReplayBuffer, eyes: Eyes, rng: np.random.Generator
    ) -> dict[str, Tensor]:
        shape = self.settings.estimator_updates, self.settings.estimator_batch_size
        steps = math.ceil(0.8 * eyes.history)  # At the first few, there is too little to go on.
        for places in buffer.sample(math.prod(shape), 0, 1, rng).now.reshape(shape):
            histories = buffer.histories({*eyes.needs, "state"}, places, eyes.history)
            error = estimator(eyes.observe(histories), steps) - histories["state"][:, -steps:]
            loss = soft_distance(error, 0.05).sum(-1).mean()
            estimator.zero_grad()
            loss.backward()
            for optimizer in self.optimizers[2:]:
                optimizer.step()
        return {"estimator_loss": loss.detach()}

    def _update_critics(self, batch: Batch, noise: Tensor) -> dict[str, Tensor]:
        with torch.no_grad():
            action, log_probability = self.actor.sample(batch.later_belief, noise)
            value = (
                self.targets(batch.later_state, action).amin(0) - self.log_temperature.exp() * log_probability
            )
            target = batch.reward + batch.discount * value
        values, target = self.critics(batch.state, batch.action), target.expand(2, -1)
        if knee := self.settings.huber_knee:
            loss = nn.functional.huber_loss(values, target, delta=knee)
        else:
            loss = nn.functional.mse_loss(values, target) / 2
        _descend(self.optimizers[0], loss, self._critic_parameters)
        return {"critic_loss": loss.detach()}

    def _update_actor(self, batch: Batch, noise: Tensor) -> dict[str, Tensor]:
        action, log_probability = self.actor.sample(batch.belief, noise)
        temperature, entropy = self.log_temperature.detach().exp(), -log_probability.mean()
        loss = -self.critics(batch.state, action).amin(0).mean() - temperature * entropy
        temperature_loss = self.log_temperature * (
            entropy.detach() - self.settings.target_entropy * self._actions
        )
        _descend(self.optimizers[1], loss + temperature_loss, self._actor_parameters)
        return {"actor_loss": loss.detach(), "entropy": entropy.detach(), "temperature": temperature}


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor, parameters: list[Tensor]) -> None:
    for parameter in parameters:
        parameter.grad = None
    loss.backward(inputs=parameters)
    optimizer.step()
