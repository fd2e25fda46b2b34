"""A batch of scenes: everything that decides a picture or an episode, as named arrays with a row a scene."""

import numpy as np

from acci_train.tasks import Task

Scenes = dict[str, np.ndarray]

STATE = "state"

# Variation that is not a factor and never stops. Each is a few uniform numbers from 0 to 1.
TURN = "style.turn"
LAMP = "style.lamp"
SHAPE = "style.shape"
PATTERN = "style.pattern"
COMPRESSION = "style.compression"
TIMING = "style.timing"


def draw_styles(task: Task, rng: np.random.Generator, count: int) -> Scenes:
    sizes = {TURN: 2, LAMP: 6, SHAPE: 2 * len(task.parts), PATTERN: 5, COMPRESSION: 2, TIMING: 3}
    return {name: rng.random((count, size)) for name, size in sizes.items()}


def take(scenes: Scenes, rows: np.ndarray | slice) -> Scenes:
    return {name: values[rows] for name, values in scenes.items()}


def put(scenes: Scenes, rows: np.ndarray, source: Scenes) -> None:
    for name, values in source.items():
        scenes[name][rows] = values


def join(first: Scenes, second: Scenes) -> Scenes:
    return {name: np.concatenate([values, second[name]]) for name, values in first.items()}
