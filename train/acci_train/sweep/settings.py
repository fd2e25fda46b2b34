"""The keys of a sweep file."""

from typing import Annotated, Any

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from acci_deploy.settings import Settings


class Entry(Settings):
    """A recipe to compare. A bare name or path stands for `{recipe: ...}`."""

    recipe: str
    """A built-in recipe, or a YAML file relative to the sweep file."""
    name: str | None = None
    """What the table calls it. By default, the recipe's name."""
    set: dict[str, JsonValue] = Field(default={})
    """Changes to this recipe alone."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, data: Any) -> Any:
        return {"recipe": data} if isinstance(data, str) else data


class Evaluation(Settings):
    mujoco_episodes: PositiveInt = 10
    """On the nominal robot."""
    pybullet_episodes: NonNegativeInt = 150
    """In all, dealt in turn to the suite's shifts."""
    suite: str = "plain"
    frames: int = Field(default=2000, ge=100)
    """On which MIG and DCI are measured."""


class Resources(Settings):
    """What Ray reserves for each run."""

    cpus: PositiveInt = 1
    gpus: float = Field(default=0, ge=0, le=1)
    """A run trains on CUDA if this is above 0. With 0.5, two runs share a GPU."""
    memory_gb: NonNegativeFloat = 0


class SweepSettings(Settings):
    task: str | None = None
    """A built-in task, or a task file relative to the sweep file. By default, each recipe's own."""
    recipes: list[Entry] = Field(min_length=1)
    seeds: list[Annotated[int, Field(ge=0, lt=2**32, strict=True)]] = Field(default=[0, 1, 2], min_length=1)
    set: dict[str, JsonValue] = Field(default={})
    """Changes to every recipe, with the keys of `train --set`."""
    grid: dict[str, Annotated[list[JsonValue], Field(min_length=1)]] = Field(default={})
    """Values to try for each of these keys, in every combination."""
    scale: PositiveFloat = 1
    """As `train --scale`."""
    evaluation: Evaluation = Evaluation()
    resources: Resources = Resources()

    @field_validator("seeds")
    @classmethod
    def _seeds_differ(cls, seeds: list[int]) -> list[int]:
        if len({*seeds}) < len(seeds):
            raise ValueError("a seed is listed twice, and its copy would narrow the confidence intervals")
        return seeds

    @model_validator(mode="after")
    def _grid_keys_are_free(self) -> "SweepSettings":
        for key in self.grid:
            if key in self.set or any(key in entry.set for entry in self.recipes):
                raise ValueError(f"{key} is under both grid and set. Keep one")
        return self
