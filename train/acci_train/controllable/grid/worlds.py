"""The 24x24 worlds of the paper's appendix A.2, stepped many at a time.

A state is an integer array (..., objects, 2): the x and y of each object's centre, the agent first.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from acci_deploy.errors import UserError
from acci_deploy.settings import suggest

SIDE = 24
ACTIONS = ("left", "right", "up", "down")
LONGEST_MOVE = 3
_DIRECTIONS = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])


@dataclass(frozen=True)
class Body:
    sprite: tuple[str, ...]
    corner: tuple[int, int] = (0, 0)
    """The top left of the square that it stays in."""
    room: int = SIDE
    """That square's side."""


AGENT = Body(("###", "###", "###"))
_BAR, _POST, _DOTS = ("###",), ("#", "#", "#"), ("#.#", ".#.", "#.#")
_LAYOUTS: dict[str, tuple[tuple[int, int], list[Body]]] = {
    "no-obstacles": ((20, 20), []),
    "one-obstacle": ((20, 20), [Body(_BAR)]),
    "three-obstacles": (
        (2, 2),
        [Body(_BAR, (12, 0), 12), Body(_POST, (0, 12), 12), Body(_DOTS, (12, 12), 12)],
    ),
}


class World:
    def __init__(self, name: str) -> None:
        if name not in _LAYOUTS:
            raise UserError(f"There is no world {name}. {suggest(name, list(_LAYOUTS))}")
        self.name = name
        self.start, obstacles = _LAYOUTS[name]
        bodies = [AGENT, *obstacles]
        self.obstacles = len(obstacles)
        reach = np.array([(len(body.sprite[0]) // 2, len(body.sprite) // 2) for body in bodies])
        self.low = np.array([body.corner for body in bodies]) + reach
        self.high = self.low + np.array([[body.room - 1] for body in bodies]) - 2 * reach
        # Each object's picture at each place, so that drawing and colliding are look-ups.
        self._pictures = torch.stack([_draw_everywhere(body) for body in bodies])
        self._touches = (self._pictures[0] @ self._pictures.mT > 0).numpy()

    def draw_states(
        self, rng: np.random.Generator, count: int, agent: tuple[int, int] | None = None
    ) -> np.ndarray:
        """Evenly spread over the states in which the agent touches nothing, and is at `agent` if given."""
        states = rng.integers(self.low, self.high + 1, (count, *self.low.shape))
        if agent:
            states[:, 0] = agent
        if (clash := self.collides(states)).any():
            states[clash] = self.draw_states(rng, clash.sum(), agent)
        return states

    def step(
        self, states: np.ndarray, actions: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The next states, and where the agent hit an obstacle and was sent back to the start."""
        headings = rng.integers(len(ACTIONS), size=states.shape[:-1])
        headings[..., 0] = actions
        moves = _DIRECTIONS[headings] * rng.integers(1, LONGEST_MOVE + 1, (*headings.shape, 1))
        after = (states + moves).clip(self.low, self.high)
        hit = self.collides(after)
        after[hit, 0] = self.start
        return after, hit

    def collides(self, states: np.ndarray) -> np.ndarray:
        cells = _cells(states)
        return self._touches[np.arange(1, 1 + self.obstacles), cells[..., :1], cells[..., 1:]].any(-1)

    def render(self, states: np.ndarray, objects: slice = slice(None)) -> Tensor:
        """Pictures (..., 24, 24), in which every object is 1 and the floor is 0."""
        cells = torch.from_numpy(_cells(states)).reshape(-1, 1 + self.obstacles)
        pictures = torch.zeros(len(cells), SIDE * SIDE)
        for index in range(1 + self.obstacles)[objects]:
            pictures += self._pictures[index].index_select(0, cells[:, index])
        return pictures.clamp_(max=1).view(*states.shape[:-2], SIDE, SIDE)


def _cells(states: np.ndarray) -> np.ndarray:
    return states[..., 1] * SIDE + states[..., 0]


def _draw_everywhere(body: Body) -> Tensor:
    """(cells, pixels): the body centred on each cell."""
    sprite = torch.tensor([[float(mark == "#") for mark in row] for row in body.sprite])
    centres = torch.eye(SIDE * SIDE).view(-1, 1, SIDE, SIDE)
    return torch.conv2d(centres, sprite[None, None], padding="same").flatten(1)
