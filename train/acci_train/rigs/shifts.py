"""Shifts: the ways in which a rig departs from the nominal task."""

from acci_deploy.errors import UserError
from acci_deploy.settings import suggest
from acci_train.tasks import Task
from acci_train.tasks.factors import CLUTTER, Factor

Shifts = dict[str, tuple[float, ...]]


def shiftable(task: Task) -> dict[str, Factor]:
    """The task's factors, and the particular ways in which a real camera brings some of them about."""
    rig_only = [
        Factor("camera.pan", "deg", (0,), (-80, 80)),
        Factor("camera.tilt", "deg", (0,), (-80, 80)),
        Factor("camera.rate", "Hz", (task.settings.control_rate_hz,), (1, 1000)),
        Factor("sensor.jpeg", "quality", (0,), (0, 100)),
    ]
    return task.factors | {factor.name: factor for factor in rig_only}


def parse_shifts(texts: list[str], task: Task) -> Shifts:
    """Read `FACTOR=VALUE` arguments. A colour is `R,G,B` from 0 to 1, and `backdrop` may be `clutter`."""
    factors, shifts = shiftable(task), {}
    for text in texts:
        name, equals, value = (piece.strip() for piece in text.partition("="))
        if not equals:
            raise UserError(f"A shift is FACTOR=VALUE, as in camera.roll=5, but found {text}.")
        if (name, value) == ("backdrop", "clutter"):
            name, value = CLUTTER, "1"
        if not (factor := factors.get(name) or task.blueprint.factor(name)):
            raise UserError(f"There is no factor {name}. {suggest(name, list(factors))}")
        try:
            numbers = tuple(map(float, value.strip("[]()").split(",")))
        except ValueError:
            numbers = ()
        if len(numbers) != len(factor.nominal):
            wanted = "R,G,B, each from 0 to 1" if factor.unit == "rgb" else f"one number ({factor.unit})"
            raise UserError(f"{name} takes {wanted}, but found {value!r}.")
        factor.check(numbers)
        shifts[name] = numbers
    return shifts
