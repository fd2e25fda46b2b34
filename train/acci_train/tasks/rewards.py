"""The named terms that a task's reward and shaping are summed from."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from acci_deploy.settings import Settings


@dataclass(frozen=True)
class Outcome:
    """Where a step ended. Arrays may have a batch dimension in front."""

    position: dict[str, np.ndarray]
    limits: dict[str, tuple[float, float]]
    action_change: np.ndarray
    """(..., actions): this action minus the last, each scaled to [-1, 1]."""


class Upright(Settings):
    """The cosine of a hinge's angle."""

    term: Literal["upright"]
    joint: str
    weight: float = 1

    def __call__(self, outcome: Outcome) -> np.ndarray:
        return np.cos(outcome.position[self.joint])


class JointTarget(Settings):
    """Minus the squared distance of a joint from a position."""

    term: Literal["joint_target"]
    joint: str
    target: float
    """In metres or radians."""
    weight: float = 1

    def __call__(self, outcome: Outcome) -> np.ndarray:
        return -((outcome.position[self.joint] - self.target) ** 2)


class OffLimits(Settings):
    """Zero until a joint is within `margin` of an end stop, then falling as a square to -1 at the stop."""

    term: Literal["off_limits"]
    joint: str
    margin: PositiveFloat
    """In metres or radians."""
    weight: float = 1

    def __call__(self, outcome: Outcome) -> np.ndarray:
        (low, high), position = outcome.limits[self.joint], outcome.position[self.joint]
        clearance = np.minimum(position - low, high - position)
        return -(np.clip(1 - clearance / self.margin, 0, 1) ** 2)


class Smoothness(Settings):
    """Minus the squared change of the action."""

    term: Literal["smoothness"]
    weight: float = 1

    def __call__(self, outcome: Outcome) -> np.ndarray:
        return -(outcome.action_change**2).sum(-1)


Term = Annotated[Upright | JointTarget | OffLimits | Smoothness, Field(discriminator="term")]


def total(terms: list[Term], outcome: Outcome) -> np.ndarray:
    return sum((term.weight * term(outcome) for term in terms), np.zeros(outcome.action_change.shape[:-1]))
