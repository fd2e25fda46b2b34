"""Named sets of shifts. A case draws its own shifts for every episode."""

from collections.abc import Callable

import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.settings import suggest
from acci_train.rigs import Shifts
from acci_train.tasks import Task
from acci_train.tasks.camera import scale_to_scene
from acci_train.tasks.factors import CLUTTER

Case = Callable[[np.random.Generator], Shifts]


def plain(task: Task) -> dict[str, Case]:
    nudges = scale_to_scene(task.camera, (0.03, 0.03, 0.03, 1)) | {"camera.pan": 1, "camera.tilt": 1}
    return {
        "nominal": lambda rng: {},
        "repainted": lambda rng: {part.color_factor: tuple(rng.random(3)) for part in task.parts},
        "camera nudged": lambda rng: {name: (size * rng.choice([-1, 1]),) for name, size in nudges.items()},
    }


def hard(task: Task) -> dict[str, Case]:
    moves = scale_to_scene(task.camera, (0.15, 0.15, 0.3, 5))
    rate = 1.2 * task.settings.control_rate_hz
    cases: dict[str, Case] = {
        "wall colour": lambda rng: {"backdrop": tuple(rng.random(3))},
        "clutter": lambda rng: {CLUTTER: (1,)},
        "camera moved": lambda rng: {name: (rng.uniform(-size, size),) for name, size in moves.items()},
        "dim and noisy": lambda rng: {"light": (0.45,), "sensor.noise": (8,)},
        "blur and JPEG": lambda rng: {"sensor.blur": (0.8,), "sensor.jpeg": (30,)},
        "delay": lambda rng: {"control.delay": (1,)},
        f"{rate:g} Hz camera": lambda rng: {"camera.rate": (rate,)},
        "weak motor": lambda rng: {"motor.gain": (0.75,)},
    }

    def together(rng: np.random.Generator) -> Shifts:
        return {name: value for case in cases.values() for name, value in case(rng).items()}

    return cases | {"all together": together}


SUITES = {"plain": plain, "hard": hard}


def load_suite(name: str, task: Task) -> dict[str, Case]:
    if name not in SUITES:
        raise UserError(f"There is no suite {name}. {suggest(name, list(SUITES))}")
    return SUITES[name](task)
