"""A rig that keeps up with a clock, and is scored as in evaluation."""

from collections import deque
from collections.abc import Callable

import numpy as np

from acci_train.rigs import Rig

# On a machine too slow for real time, each catching up would take longer than the last, so time is dropped.
_MOST_LAG_S = 0.25


class Simulation:
    """Holds each command until the next, as a forward controller does. Times are in seconds.

    An episode begins with the frame that draws the first push of a motor, or move of a servo.
    """

    def __init__(self, rig: Rig, now: float, on_episode: Callable[[float], object]) -> None:
        self._rig, self._on_episode = rig, on_episode
        self._begin(now)

    def reset(self, now: float) -> None:
        self._rig.reset()
        self._begin(now)

    def _begin(self, now: float) -> None:
        self._previous: np.ndarray | None = None
        self._time = self._frame_time = now
        self._in_flight: deque[tuple[float, np.ndarray]] = deque()
        self._score_time = np.inf
        self._scores: list[float] = []

    def frame(self, now: float) -> np.ndarray:
        self._run_until(now)
        self._frame_time = now
        return self._rig.frame()

    def command(self, action: np.ndarray, now: float) -> None:
        task, before = self._rig.task, action if self._previous is None else self._previous
        idle = np.where([drive.mode == "position" for drive in task.actions], before, task.safe_action)
        self._previous = action
        if self._score_time == np.inf and task.can_score and not np.array_equal(action, idle):
            self._score_time = self._frame_time + self._rig.task.period
        self._in_flight.append((now + self._rig.delay, action))

    def _run_until(self, end: float) -> None:
        dropped = max(0.0, end - self._time - _MOST_LAG_S)
        self._time, self._score_time = self._time + dropped, self._score_time + dropped
        while self._time < end:
            due = self._in_flight[0][0] if self._in_flight else np.inf
            stop = max(self._time, min(end, due, self._score_time))
            self._rig.advance(stop - self._time)
            self._time = stop
            if stop >= due:
                self._rig.apply(self._in_flight.popleft()[1])
            if stop >= self._score_time:
                self._score()

    def _score(self) -> None:
        self._score_time += self._rig.task.period
        self._scores.append(self._rig.score())
        if len(self._scores) == self._rig.task.settings.episode_steps:
            self._on_episode(sum(self._scores))
            self._scores.clear()
