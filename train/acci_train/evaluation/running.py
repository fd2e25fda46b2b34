"""Runs a bundle through cases, by the same `Policy.step` that drives a robot."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np

from acci_deploy import Policy, Step
from acci_train.episode import Episode, run_episode
from acci_train.evaluation.suites import Case
from acci_train.rigs import Rig, Shifts, open_rig
from acci_train.tasks import Task

Watcher = Callable[[np.ndarray, Step], object]


def drive(policy: Policy, rig: Rig, watch: Watcher | None = None) -> Episode:
    """One episode from where the rig stands. `watch` gets each frame acted on, and its step."""

    def act(frame: np.ndarray) -> np.ndarray:
        step = policy.step(frame, rig.encoders)
        if watch:
            watch(frame, step)
        return step.action

    policy.reset()
    return run_episode(act, rig)


def open_case(task: Task, simulator: str, case: Case, shifts: Shifts, seed: int, episode: int) -> Rig:
    """The rig of one episode. `shifts` override what the case draws."""
    rng = np.random.default_rng([seed, episode])
    return open_rig(task, simulator, case(rng) | shifts, seed=int(rng.integers(2**32)))


def summarize(episodes: list[Episode]) -> dict[str, Any]:
    returns = [episode.total for episode in episodes]
    return {
        "mean_return": fmean(returns),
        "min_return": min(returns),
        "min_clearance": {
            joint: min(episode.clearance[joint] for episode in episodes) for joint in episodes[0].clearance
        },
        "returns": returns,
    }
