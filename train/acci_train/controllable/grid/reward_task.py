"""The sparse-reward task of the paper's section 4.4: cross the one-obstacle world, seeing frozen latents."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from acci_deploy.errors import UserError
from acci_train.controllable.grid.networks import Model
from acci_train.controllable.grid.q_network import LATENTS, QNetworks
from acci_train.controllable.grid.settings import RewardTask
from acci_train.controllable.grid.worlds import ACTIONS, World

WORLD, ENCODERS = "one-obstacle", ("proposed", "thomas", "no-pretraining", "autoencoder")
GOAL, LONGEST_EPISODE = (2, 2), 2000
SEQUENCE, BATCH, LEAST_EXPLORATION, CURVE_POINTS = 4, 64, 0.1, 10


@dataclass(frozen=True)
class Outcome:
    """Of one encoder's trials."""

    steps: list[float]
    """Each trial's mean over test episodes. One that never reaches the goal counts 2,000."""
    collisions: list[float]
    curves: dict[str, list[list[float]]]
    """`steps` and `collisions` an episode, and `loss`, of each trial in each tenth of its training."""


class Episodes:
    """Worlds (trials, worlds) that start again when their agent covers the goal or runs out of time."""

    def __init__(self, world: World, shape: tuple[int, int], rng: np.random.Generator) -> None:
        self._world, self._rng = world, rng
        self._age = np.zeros(shape, int)
        self.states = np.zeros((*shape, 2, 2), int)
        self._restart(self._age == 0)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where the goal was reached, where the obstacle was hit, and where an episode ended."""
        self.states, hit = self._world.step(self.states, actions, self._rng)
        self._age += 1
        reached = np.abs(self.states[..., 0, :] - GOAL).max(-1) <= 1
        self._restart(ended := reached | (self._age == LONGEST_EPISODE))
        return reached, hit, ended

    def _restart(self, where: np.ndarray) -> None:
        self.states[where] = self._world.draw_states(self._rng, where.sum(), self._world.start)
        self._age[where] = 0


class Agents:
    """Every trial of every encoder."""

    def __init__(
        self, world: World, models: list[Model], settings: RewardTask, rng: np.random.Generator
    ) -> None:
        self._world, self._rng = world, rng
        self._encoder = np.arange(len(models)).repeat(settings.trials)[:, None]
        self.count = len(self._encoder)
        self.network = QNetworks(self.count, settings.units)
        # The encoders are frozen and the states are few, so each is encoded once.
        self._sizes = (world.high - world.low + 1).ravel()
        every = np.indices(self._sizes).reshape(4, -1).T.reshape(-1, 2, 2) + world.low
        self._table = torch.zeros(len(models), len(every), 2 * LATENTS)
        with torch.no_grad():
            for start in range(0, len(every), 256):
                pictures = world.render(every[start : start + 256])
                for table, model in zip(self._table, models):
                    latents = torch.cat([half.encode(pictures)[0] for half in model.halves], 1)
                    table[start : start + 256, : latents.shape[1]] = latents

    def see(self, states: np.ndarray) -> Tensor:
        """Latents (trials, latents, worlds)."""
        index = np.ravel_multi_index(tuple((states - self._world.low).reshape(-1, 4).T), self._sizes)
        return self._table[self._encoder, index.reshape(self.count, -1)].mT

    @torch.no_grad()
    def act(self, latents: Tensor, memory: Tensor, exploration: float) -> tuple[np.ndarray, Tensor]:
        values, memory = self.network(latents, memory)
        best = values.numpy().argmax(1)
        explores = self._rng.random(best.shape) < exploration
        return np.where(explores, self._rng.integers(len(ACTIONS), size=best.shape), best), memory


def run_reward_task(models: dict[str, Model], settings: RewardTask, seed: int) -> dict[str, Outcome]:
    world, rng = World(WORLD), np.random.default_rng([seed, 100])
    torch.manual_seed(seed)
    agents = Agents(world, list(models.values()), settings, rng)
    log = _learn(agents, Episodes(world, (agents.count, settings.worlds), rng), settings, rng)
    tested = _test(agents, Episodes(world, (agents.count, settings.worlds), rng), settings.worlds)
    outcomes = {}
    for index, name in enumerate(models):
        trials = slice(index * settings.trials, (index + 1) * settings.trials)
        steps, hits, ended, loss = log[..., trials].transpose(1, 2, 0)
        episodes = ended.clip(1)
        curves = {
            "steps": (steps / episodes).clip(max=LONGEST_EPISODE),
            "collisions": hits / episodes,
            "loss": loss * settings.worlds / steps,
        }
        outcomes[name] = Outcome(
            tested[0, trials].tolist(),
            tested[1, trials].tolist(),
            {key: v.tolist() for key, v in curves.items()},
        )
    return outcomes


def _learn(agents: Agents, episodes: Episodes, settings: RewardTask, rng: np.random.Generator) -> np.ndarray:
    """Q-learning on replayed sequences. Gives totals (curve points, [steps, hits, ends, loss], trials)."""
    network, worlds = agents.network, settings.worlds
    kind = torch.optim.Adam if settings.optimizer == "adam" else torch.optim.SGD
    optimizer = kind(network.parameters(), settings.rate, fused=True)
    # A row holds the latents, then the action, the reward and whether the episode went on.
    replay = torch.empty(agents.count, worlds, settings.updates, 2 * LATENTS + 3)
    trials = np.arange(agents.count)[:, None]
    memory, log = network.blank_memory(worlds), np.zeros((CURVE_POINTS, 4, agents.count))
    for update in range(settings.updates):
        latents = agents.see(episodes.states)
        actions, memory = agents.act(
            latents, memory, max(LEAST_EXPLORATION, 1 - 2 * update / settings.updates)
        )
        reached, hit, ended = episodes.step(actions)
        memory *= torch.from_numpy(~ended[:, None])
        events = torch.from_numpy(np.stack([actions, reached, ~ended], -1))
        replay[:, :, update] = torch.cat([latents.mT, events], -1)
        totals = log[update * CURVE_POINTS // settings.updates]
        totals[:3] += np.full(agents.count, worlds), hit.sum(1), ended.sum(1)
        if update >= SEQUENCE:
            times = rng.integers(update - SEQUENCE + 1, size=(agents.count, BATCH))
            chosen = rng.integers(worlds, size=times.shape)
            sequences = replay[trials, chosen, times + np.arange(SEQUENCE + 1)[:, None, None]]
            errors = _squared_errors(network, sequences.mT.contiguous(), settings.discount)
            if not errors.sum().isfinite():
                raise UserError(f"Q's loss stopped being finite in update {update}. Lower reward_task.rate.")
            optimizer.zero_grad()
            errors.sum().backward()
            optimizer.step()
            totals[3] += errors.detach().mean((0, 2, 3)).numpy()
    return log


def _squared_errors(network: QNetworks, sequences: Tensor, discount: float) -> Tensor:
    """`sequences` is (time, trials, row, batch). The LSTM starts each of them blank."""
    latents, actions, rewards, goes_on = sequences.split([2 * LATENTS, 1, 1, 1], 2)
    memory, steps = network.blank_memory(BATCH), []
    for seen, kept in zip(latents, goes_on):
        step, memory = network(seen, memory)
        memory = memory * kept
        steps.append(step)
    values = torch.stack(steps)
    targets = rewards[:-1] + discount * goes_on[:-1] * values[1:].detach().amax(2, keepdim=True)
    return (values[:-1].gather(2, actions[:-1].long()) - targets) ** 2


def _test(agents: Agents, episodes: Episodes, worlds: int) -> np.ndarray:
    """Mean steps and collisions (2, trials) over the first episode in each world."""
    memory = agents.network.blank_memory(worlds)
    running, totals = np.ones((agents.count, worlds), bool), np.zeros((2, agents.count, worlds))
    while running.any():
        actions, memory = agents.act(agents.see(episodes.states), memory, LEAST_EXPLORATION)
        _, hit, ended = episodes.step(actions)
        totals += running, running & hit
        running &= ~ended
    return totals.mean(-1)
