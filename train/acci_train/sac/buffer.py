"""The replay buffer. It holds latents, not frames, since anchored slots never change their meaning."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn


class Batch(NamedTuple):
    observation: Tensor
    state: Tensor
    action: Tensor
    reward: Tensor
    """Discounted over the lookahead."""
    discount: Tensor
    """What is left to multiply the later value by. A time limit does not zero it."""
    later_observation: Tensor
    later_state: Tensor


class ReplayBuffer(nn.Module):
    """A row a control step and a column a robot, with room for the whole run."""

    observation: Tensor
    state: Tensor
    action: Tensor
    reward: Tensor
    continues: Tensor
    filled: Tensor

    def __init__(self, steps: int, robots: int, observation: int, state: int, action: int) -> None:
        super().__init__()
        for name, size in {"observation": observation, "state": state, "action": action}.items():
            self.register_buffer(name, torch.zeros(steps, robots, size))
        self.register_buffer("reward", torch.zeros(steps, robots))
        self.register_buffer("continues", torch.zeros(steps, robots, dtype=torch.bool))
        self.register_buffer("filled", torch.tensor(0))

    def add(
        self, observation: Tensor, state: Tensor, action: Tensor, reward: Tensor, continues: Tensor
    ) -> None:
        """Store one step. Where `continues` is false it is an episode's last view."""
        row = int(self.filled)
        self.observation[row], self.state[row], self.action[row] = observation, state, action
        self.reward[row], self.continues[row] = reward, continues
        self.filled += 1

    def sample(self, count: int, lookahead: int, discount: float, rng: np.random.Generator) -> Batch:
        # The newest row has no successor yet, so for now it ends every episode.
        continues = self.continues[: int(self.filled)].clone()
        continues[-1] = False
        starts = continues.nonzero()
        first, robot = starts[rng.integers(len(starts), size=count)].T
        reward = self.reward.new_zeros(count)
        row, weight = first, torch.ones_like(reward)
        for _ in range(lookahead):
            going = continues[row, robot]
            reward = reward + going * weight * self.reward[row, robot]
            row, weight = row + going, torch.where(going, weight * discount, weight)
        now, later = (first, robot), (row, robot)
        return Batch(
            self.observation[now],
            self.state[now],
            self.action[now],
            reward,
            weight,
            self.observation[later],
            self.state[later],
        )
