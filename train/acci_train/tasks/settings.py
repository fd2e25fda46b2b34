"""The keys of a task's YAML file."""

from typing import Annotated, Any

from pydantic import AfterValidator, Discriminator, Field, NonNegativeFloat, PositiveFloat, Tag

from acci_deploy.manifest import Vector
from acci_deploy.settings import Settings
from acci_train.tasks.rewards import Term


def _rising(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError(f"must rise, but is [{span[0]:g}, {span[1]:g}]")
    return span


def _camera_form(value: Any) -> str:
    return "name" if isinstance(value, str) else "pose"


Range = Annotated[tuple[float, float], AfterValidator(_rising)]


class CameraPose(Settings):
    """In the model's world frame, in metres."""

    position: Vector
    look_at: Vector
    up: Vector = (0, 0, 1)
    """The direction that is up in the picture."""
    fovy_deg: float = Field(default=45, ge=1, le=170)


class JointSettings(Settings):
    start: float | None = None
    """Where an episode starts, at rest, in metres or radians. By default, as the model stands."""
    start_spread: NonNegativeFloat = 0
    """The start is drawn within this distance either way."""
    typical_speed: PositiveFloat = 3
    """Metres or radians a second. It only scales the critic's input."""
    range: Range | None = None
    """End stops in place of the model's, in metres or radians."""


class TaskSettings(Settings):
    name: str
    model: str
    """The MJCF file, relative to this one."""
    camera: Annotated[
        Annotated[str, Tag("name")] | Annotated[CameraPose, Tag("pose")], Discriminator(_camera_form)
    ]
    """A camera of the model that is fixed to the world, or a pose."""
    hidden: list[str] = Field(default_factory=list)
    """Geoms that are not drawn, such as a table or walls. The backdrop stands for them."""
    image_size: int = Field(default=64, ge=32, le=256, multiple_of=16)
    """The side of the square training frame, in pixels."""
    history: int | None = Field(default=None, ge=1, le=1000)
    """Control steps that the actor remembers. By default, the recipe's."""
    control_rate_hz: float = Field(ge=0.1, le=1000)
    episode_steps: int = Field(ge=1, le=100_000)
    solved_return: float
    """A return that only a working policy reaches."""
    training_scale: float = Field(default=1, gt=0, le=10_000)
    """How many times the recipe's length this task needs. `--scale` multiplies it."""
    joints: dict[str, JointSettings] = Field(default_factory=dict)
    encoders: list[str] = Field(default_factory=list)
    """Joints whose measured position the actor reads beside the picture."""
    actions: dict[str, Range] = Field(default_factory=dict)
    """Actuators' limits in place of the model's, in SI units at the joint."""
    reward: list[Term] = Field(min_length=1)
    """Summed over an episode, these give the return."""
    shaping: list[Term] = Field(default_factory=list)
    """Added to the reward in training, and to no reported figure."""
    reward_code: str | None = None
    """The Python file that defines the `python` terms, relative to this one."""
    factors: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """The widest range of each randomized factor, in its unit."""
    measured: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """Factors as found on one robot. Randomization centres on them. `adapt` writes these."""
    backdrop_picture: str | None = None
    """A picture of that robot's backdrop as the camera frames it, relative to this file."""
