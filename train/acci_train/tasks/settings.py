"""The keys of a task's YAML file."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from acci_deploy.settings import Settings
from acci_train.tasks.rewards import Term


class JointSettings(Settings):
    start: float = 0
    """Where an episode starts, at rest, in metres or radians."""
    start_spread: NonNegativeFloat = 0
    """The start is drawn within this distance either way."""
    typical_speed: PositiveFloat = 3
    """Metres or radians a second. It only scales the critic's input."""


class TaskSettings(Settings):
    name: str
    model: str
    """The MJCF file, relative to this one."""
    camera: str
    """A camera of the model that is fixed to the world."""
    image_size: int = Field(default=64, ge=32, le=256, multiple_of=16)
    """The side of the square training frame, in pixels."""
    control_rate_hz: PositiveFloat
    episode_steps: PositiveInt
    solved_return: PositiveFloat
    """A return that only a working policy reaches."""
    joints: dict[str, JointSettings] = Field(default_factory=dict)
    reward: list[Term] = Field(min_length=1)
    """Summed over an episode, these give the return."""
    shaping: list[Term] = Field(default_factory=list)
    """Added to the reward in training, and to no reported figure."""
    factors: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """The widest range of each randomized factor, in its unit."""
    measured: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """Factors as found on one robot. Randomization centres on them. `adapt` writes these."""
    backdrop_picture: str | None = None
    """A picture of that robot's backdrop as the camera frames it, relative to this file."""
