"""The named terms that a task's reward and shaping are summed from."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from acci_deploy.errors import UserError
from acci_deploy.settings import Settings
from acci_train.tasks.outcome import Outcome


class Weighted(Settings):
    weight: float = 1


class Upright(Weighted):
    """The cosine of a hinge's angle."""

    term: Literal["upright"]
    joint: str
    target: float = 0
    """The angle at which it stands upright, in radians."""

    def __call__(self, outcome: Outcome) -> np.ndarray:
        return np.cos(outcome.position[self.joint] - self.target)


class JointTarget(Weighted):
    """Minus the squared distance of a joint from a position."""

    term: Literal["joint_target"]
    joint: str
    target: float
    """In metres or radians."""
    within: PositiveFloat | None = None
    """Makes it a bell of this radius, from 0 far away to 1."""

    def __call__(self, outcome: Outcome) -> np.ndarray:
        miss = outcome.position[self.joint] - self.target
        if outcome.task.joint(self.joint).wraps:
            miss = (miss + np.pi) % (2 * np.pi) - np.pi
        return _bell(miss, self.within) if self.within else -(miss**2)


class Distance(Weighted):
    """Minus the metres between two sites, geoms or bodies."""

    term: Literal["distance"]
    between: tuple[str, str]
    within: PositiveFloat | None = None
    """Makes it a bell of this radius, from 0 far away to 1."""

    def __call__(self, outcome: Outcome) -> np.ndarray:
        distance = np.linalg.norm(np.subtract(*map(outcome.point, self.between)), axis=-1)
        return _bell(distance, self.within) if self.within else -distance


class OffLimits(Weighted):
    """Zero until a joint is within `margin` of an end stop, then falling as a square to -1 at the stop."""

    term: Literal["off_limits"]
    joint: str
    margin: PositiveFloat
    """In metres or radians."""

    def __call__(self, outcome: Outcome) -> np.ndarray:
        (low, high), position = outcome.task.joint(self.joint).travel, outcome.position[self.joint]
        clearance = np.minimum(position - low, high - position)
        return -(np.clip(1 - clearance / self.margin, 0, 1) ** 2)


class Speed(Weighted):
    """Minus a joint's squared speed."""

    term: Literal["speed"]
    joint: str

    def __call__(self, outcome: Outcome) -> np.ndarray:
        return -(outcome.velocity[self.joint] ** 2)


class Effort(Weighted):
    """Minus the squared forces, each as a share of the most that its drive gives."""

    term: Literal["effort"]

    def __call__(self, outcome: Outcome) -> np.ndarray:
        return -(outcome.effort**2).sum(-1)


class Smoothness(Weighted):
    """Minus the squared change of the action."""

    term: Literal["smoothness"]

    def __call__(self, outcome: Outcome) -> np.ndarray:
        return -(outcome.action_change**2).sum(-1)


class Python(Weighted):
    """What a function of the task's `reward_code` makes of the outcome."""

    term: Literal["python"]
    function: str

    def __call__(self, outcome: Outcome) -> np.ndarray:
        code, shape = outcome.task.reward_code, outcome.action.shape[:-1]
        assert code
        function, where = code.function(self.function), f"{self.function} in {code.path}"
        try:
            value = np.asarray(function(outcome), float)
        except Exception as error:
            raise UserError(f"The reward {where} failed: {error!r}. Its arrays hold a row a robot.") from None
        if value.shape != shape:
            raise UserError(f"The reward {where} must give one number a robot: {shape}, not {value.shape}.")
        if not np.isfinite(value).all():
            raise UserError(f"The reward {where} gave no finite number.")
        return value


Term = Annotated[
    Upright | JointTarget | Distance | OffLimits | Speed | Effort | Smoothness | Python,
    Field(discriminator="term"),
]


def total(terms: list[Term], outcome: Outcome) -> np.ndarray:
    return sum((term.weight * term(outcome) for term in terms), np.zeros(outcome.action_change.shape[:-1]))


def check_terms(terms: list[Term], outcome: Outcome) -> None:
    """Find the names that the task's model lacks, without running any code."""
    task = outcome.task
    for term in terms:
        joint = task.joint(term.joint) if hasattr(term, "joint") else None
        if isinstance(term, OffLimits) and joint and not joint.limits:
            raise UserError(
                f"off_limits names the joint {joint.name}, which has no range or is never driven."
            )
        if isinstance(term, Upright) and joint and joint.unit != "rad":
            raise UserError(f"upright names the joint {joint.name}, which is not a hinge.")
        if not isinstance(term, Python):
            term(outcome)
        elif not task.reward_code:
            raise UserError(f"the reward {term.function} needs `reward_code`, the file that defines it.")


def _bell(distance: np.ndarray, radius: float) -> np.ndarray:
    return np.exp(-((distance / radius) ** 2))
