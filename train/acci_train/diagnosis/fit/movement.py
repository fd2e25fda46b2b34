"""What tracked poses show: whether the robot was seen, whether it moved, and how it answered its commands."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from acci_train.diagnosis.fit.dynamics import LEAST_EXPLAINED, LEAST_FRAMES, Motion, Response, unwrapped
from acci_train.diagnosis.footage import Footage
from acci_train.tasks import Task

# In nudges: a position known no better is not shown, a path no longer stood still, and no joint leaps.
MOST_DOUBT, LEAST_TRAVEL, LEAP = 0.6, 3, 6
TRACKED_SHARE = 0.8
NEVER_MOVED = "the robot never moved"


class Movement(NamedTuple):
    is_tracked: bool
    """Whether the picture shows every joint in most frames."""
    has_moved: bool
    response: Response | str
    """Or why it is unknown."""
    obeys_gravity: bool

    @property
    def is_reversed(self) -> bool:
        return isinstance(self.response, Response) and self.response.gain.value < 0


def read_movement(
    task: Task, footage: Footage, poses: np.ndarray, doubts: np.ndarray, nudges: np.ndarray
) -> Movement:
    """From what `track` gives, and the linkage's `nudges`."""
    path = unwrapped(task, poses) / nudges
    sure = _is_sure(path, doubts, footage.seconds)
    has_moved = any(
        shown.sum() >= LEAST_FRAMES and np.ptp(np.quantile(joint[shown], [0.01, 0.99])) > LEAST_TRAVEL
        for joint, shown in zip(path.T, sure.T)
    )
    motion = Motion(task, footage.seconds, poses, sure) if has_moved else None
    response = _response(motion, footage)
    if has_moved and isinstance(response, str):
        response = _rough_response(task, footage, poses, sure) or response
    obeys_gravity = not (motion and motion.is_usable) or motion.obeys_gravity()
    return Movement(bool(sure.all(1).mean() > TRACKED_SHARE), has_moved, response, obeys_gravity)


def _is_sure(path: np.ndarray, doubts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Which positions (frames, joints), in nudges, are well shown and no leap from their neighbours."""
    sure = (doubts < MOST_DOUBT) & (doubts < 5 * np.quantile(doubts, 0.25, axis=0))
    if len(path) > LEAST_FRAMES:
        speeds = np.diff(path, axis=0) / np.diff(seconds)[:, None]
        kinks = np.abs(np.diff(speeds, axis=0)) * np.median(np.diff(seconds))
        sure[1:-1] &= kinks < LEAP + 4 * np.quantile(kinks, 0.25, axis=0)
    return sure


def _rough_response(task: Task, footage: Footage, poses: np.ndarray, sure: np.ndarray) -> Response | None:
    """With joints that have no motor and cannot be seen taken to be at rest, which a large fault survives."""
    unseen = sure.mean(0) < TRACKED_SHARE
    if not unseen.any() or unseen[task.drives.joints].any():
        return None
    motion = Motion(task, footage.seconds, np.where(unseen, task.start, poses), sure | unseen)
    if isinstance(response := _response(motion, footage), str):
        return None
    gain, delay = response.gain, response.delay
    return replace(
        response,
        gain=replace(gain, doubt=gain.doubt + 0.3 * abs(gain.value)),
        delay=replace(delay, doubt=delay.doubt + 0.4),
    )


def _response(motion: Motion | None, footage: Footage) -> Response | str:
    if footage.commands is None:
        return "the recording has no commands"
    if motion is None:
        return NEVER_MOVED
    if not motion.is_usable:
        return "the robot is seldom both in full view and clear of its end stops"
    if (response := motion.response(footage.commands)) is None:
        return "the commands are too small to show it"
    # A reversed motor meets an end stop within a few frames, and its sign is all that matters.
    is_vague = response.gain.relative_doubt > 0.5 and not response.is_surely_negative
    if response.explained < LEAST_EXPLAINED or is_vague:
        return "the commands do not account for the motion"
    return response
