"""The factors that can differ between the simulator and a robot, with their units and nominal values."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.settings import suggest

CAMERA_FACTORS = ("camera.horizontal", "camera.vertical", "camera.distance", "camera.roll")
CONTROL_FACTORS = ("control.delay", "motor.gain")
CLUTTER, MOTION = "backdrop.clutter", "backdrop.motion"
MOTION_AREA = 0.1  # The share of the picture that moves by itself at a value of 1.


@dataclass(frozen=True)
class Factor:
    name: str
    unit: str
    nominal: tuple[float, ...]
    """One value, or three for a colour."""
    possible: tuple[float, float] = (-math.inf, math.inf)
    widest: tuple[float, float] | None = None
    """How far randomization may go. None keeps the factor at `usual`."""
    measured: tuple[float, ...] | None = None
    """Its value on the robot that the task was adapted to."""
    visible: bool = True
    """Whether one frame can show it."""

    @property
    def usual(self) -> tuple[float, ...]:
        """Where randomization widens from."""
        return self.measured or self.nominal

    @property
    def has_slot(self) -> bool:
        """Whether it is randomized, and one frame shows it as a number."""
        return self.widest is not None and self.visible and self.name not in (CLUTTER, MOTION)

    def bounds(self, width: float) -> tuple[np.ndarray, np.ndarray]:
        """The range that lies a share `width` of the way from usual to the widest."""
        usual = np.array(self.usual)
        if self.widest is None:
            return usual, usual
        low, high = self.widest
        centre = (1 - width) * usual.clip(low, high)
        return centre + width * low, centre + width * high

    def check(self, values: tuple[float, ...]) -> None:
        low, high = self.possible
        for value in values:
            if not (math.isfinite(value) and low <= value <= high):
                raise UserError(
                    f"{self.name} cannot be {value:g}: it runs from {low:g} to {high:g} ({self.unit})."
                )


def list_factors(
    colors: dict[str, np.ndarray],
    ranges: dict[str, tuple[float, float]],
    measured: dict[str, tuple[float, ...]],
    find_parameter: Callable[[str], Factor | None],
) -> dict[str, Factor]:
    """Every factor of a model with these `colors` by factor name, with a task's settings applied.

    The model's parameters are factors only where the settings name them.
    """
    positive = (0, math.inf)
    named = dict.fromkeys([*ranges, *measured])
    factors = [
        *(Factor(name, "deg" if name == "camera.roll" else "m", (0,)) for name in CAMERA_FACTORS),
        *filter(None, map(find_parameter, named)),
        *(Factor(name, "rgb", tuple(color), (0, 1)) for name, color in colors.items()),
        Factor("backdrop", "rgb", (0, 0, 0), (0, 1)),
        Factor(CLUTTER, "share", (0,), (0, 1)),
        Factor(MOTION, "tenths of the view", (0,), (0, 4)),
        Factor("light", "ratio", (1,), positive),
        Factor("sensor.noise", "grey levels", (0,), positive),
        Factor("sensor.blur", "px", (0,), (0, 100)),
        Factor("control.delay", "steps", (0,), (0, 1000), visible=False),
        Factor("motor.gain", "ratio", (1,), visible=False),
    ]
    by_name = {factor.name: factor for factor in factors}
    for name in named:
        if name not in by_name:
            raise UserError(f"there is no factor {name}. {suggest(name, list(by_name))}")
    for name, values in measured.items():
        if len(values) != (size := len(by_name[name].nominal)):
            raise UserError(f"the measured {name} must have {size} values, not {len(values)}.")
        by_name[name].check(values)
        by_name[name] = replace(by_name[name], measured=values)
    for name, (low, high) in ranges.items():
        if low >= high:
            raise UserError(f"the range of {name} must rise, but is [{low:g}, {high:g}].")
        by_name[name].check((low, high))
        by_name[name] = replace(by_name[name], widest=(low, high))
    return by_name
