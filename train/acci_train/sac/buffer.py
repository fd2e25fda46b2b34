"""The replay buffer. It stores each control step once, and puts histories together when they are drawn."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from acci_train.hardware import upload

Record = dict[str, Tensor]
"""Named columns, with a row a robot."""


class Transitions(NamedTuple):
    """`now` and `later` are places in the buffer."""

    now: np.ndarray
    later: np.ndarray
    reward: Tensor
    """Discounted over the lookahead."""
    discount: Tensor
    """What is left to multiply the later value by. A time limit does not zero it."""


class ReplayBuffer:
    """A ring. Columns stay on the device and bookkeeping on the host, so drawing never waits for a GPU."""

    def __init__(self, capacity: int, example: Record, history: int) -> None:
        """Room for about `capacity` steps, of as many robots as `example` has rows."""
        first = next(iter(example.values()))
        self._robots, self._history, self.device = len(first), history, first.device
        self._size = size = (max(2, capacity // self._robots) + history + 1) * self._robots
        self._columns = {name: rows.new_empty(size, *rows.shape[1:]) for name, rows in example.items()}
        self._notes = {
            "age": np.zeros(size, np.int32),
            "reward": np.zeros(size, np.float32),
            "continues": np.zeros(size, bool),
        }
        self.added = 0

    def add(self, record: Record, age: np.ndarray, reward: np.ndarray, continues: np.ndarray) -> None:
        """Store a step, `age` steps into each episode. Where `continues` is false it is the last view."""
        start = self.added % self._size
        places = slice(start, start + self._robots)
        for name, column in self._columns.items():
            column[places] = record[name]
        for note, values in zip(self._notes.values(), (age, reward, continues)):
            note[places] = values
        self.added += self._robots

    def sample(self, count: int, lookahead: int, discount: float, rng: np.random.Generator) -> Transitions:
        # The newest step has no successor yet, and the oldest have lost their history.
        newest = self.added - self._robots
        oldest = max(0, self.added - self._size + self._history * self._robots)
        kept = np.arange(oldest, newest)
        now = later = rng.choice(kept[self._notes["continues"][kept % self._size]], count)
        reward, weight = np.zeros(count), np.ones(count)
        for _ in range(lookahead):
            going = self._notes["continues"][later % self._size] & (later < newest)
            reward += going * weight * self._notes["reward"][later % self._size]
            later, weight = later + going * self._robots, np.where(going, weight * discount, weight)
        return Transitions(
            now % self._size, later % self._size, upload(reward, self.device), upload(weight, self.device)
        )

    def read(self, name: str, places: np.ndarray) -> Tensor:
        column = self._columns[name]
        return column.index_select(0, upload(places.ravel(), self.device)).unflatten(0, places.shape)

    def histories(self, names: Iterable[str], places: np.ndarray, steps: int) -> Record:
        """Columns (places, steps, ...) up to each place. An episode's first step fills what it lacks."""
        back = np.minimum(np.arange(steps)[::-1], self._notes["age"][places, None])
        earlier = (places[:, None] - back * self._robots) % self._size
        return {name: self.read(name, earlier) for name in names}

    def state_dict(self) -> dict[str, Any]:
        # Through NumPy, because saving a slice would write the whole of the storage behind it.
        columns = {
            name: torch.from_numpy(column[: self.added].cpu().numpy())
            for name, column in self._columns.items()
        }
        return {"columns": columns, "notes": self._notes, "added": self.added}

    @torch.no_grad()
    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._notes, self.added = state["notes"], state["added"]
        for name, column in self._columns.items():
            column[: self.added] = state["columns"][name]
