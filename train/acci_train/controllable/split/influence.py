"""Selectivity for continuous commands: how much better a part's motion is foretold by knowing them.

A bag holds one outcome of each state, so actions cannot be compared from the same state as in Eq. 3. A part's
own place and speed stand in for the state, and the commands must explain what those leave unexplained.
"""

import numpy as np

from acci_train.controllable.split.parts import Parts

# In frames: the spans over which acceleration is measured, and how late a command may act.
SPANS, DELAYS = (3, 5), (0, 2)
LEAST_AREA, LEAST_FRAMES = 4, 30
FOLDS, FOLD_FRAMES, REWEIGHTINGS, RIDGE = 8, 5, 5, 0.3
# Errors under this many pixels are the camera's grain.
GRAIN = 0.05


def influence(parts: Parts, commands: np.ndarray) -> np.ndarray:
    """(parts,), from 0 to 1: the share of the error that `commands` (frames, actions) remove."""
    scaled = (commands - commands.mean(0)) / commands.std(0)
    gains = [[_gain(parts, part, scaled, span) for span in SPANS] for part in range(len(parts.colors))]
    return np.clip(gains, 0, 1).mean(1)


def _gain(parts: Parts, part: int, commands: np.ndarray, span: int) -> float:
    place, offsets = parts.places[:, part], np.arange(-span, span + 1)
    now = np.arange(span + max(DELAYS), len(place) - span)
    now = now[(parts.areas[now[:, None] + offsets, part] >= LEAST_AREA).all(1)]
    if len(now) < LEAST_FRAMES:
        return 0.0
    speed = place[now] - place[now - span]
    acceleration = place[now + span] - place[now] - speed
    # A second difference sums the forces on it under a triangle.
    triangle = (span - np.abs(offsets)) / span**2
    pushes = np.hstack([triangle @ commands[now[:, None] + offsets - delay] for delay in DELAYS])
    # A push turns a link one way or the other according to how it lies.
    (xx, xy), (_, yy) = parts.shapes[now, part].transpose(1, 2, 0)
    lie = np.c_[np.ones(len(now)), (xx - yy) / (xx + yy), 2 * xy / (xx + yy)]

    state = np.c_[np.ones(len(now)), (place[now] - place[now].mean(0)) / 10, speed / span]
    told = np.c_[state, (lie[:, :, None] * pushes[:, None]).reshape(len(now), -1)]
    # A robot that is holding still shows little, so frames count by the strength of their command.
    weights = np.linalg.norm(pushes, axis=1) + 1e-9
    without, knowing = (_held_out_error(x, acceleration, weights / weights.mean()) for x in (state, told))
    return 1 - knowing / without


def _held_out_error(inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """The geometric mean of a robust linear fit's squared errors, on stretches left out of the fit."""
    rows = np.arange(len(inputs))
    fold = rows // FOLD_FRAMES % FOLDS
    trust = given = weights * (fold != np.arange(FOLDS)[:, None])
    for _ in range(REWEIGHTINGS):
        weighted = trust[:, None] * inputs.T
        fit = np.linalg.solve(weighted @ inputs + RIDGE * np.eye(inputs.shape[1]), weighted @ targets)
        errors = ((inputs @ fit - targets) ** 2).sum(-1) + GRAIN**2
        trust = given / (1 + errors / np.exp(np.average(np.log(errors), 1, weights))[:, None])
    return float(np.exp(np.average(np.log(errors[fold, rows]), weights=weights)))
