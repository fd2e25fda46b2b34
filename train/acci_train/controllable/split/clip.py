"""A stretch of a bag as small frames, each with the command that followed it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.recordings import Recording, open_recording
from acci_deploy.recordings.commands import choose_commands, read_commands
from acci_train.controllable.split.commands import varying_commands

SHORT_SIDE, LEAST_FRAMES = 96, 50
# A faster camera keeps every second or third frame, which stay evenly spaced as a pacer's would not.
LEAST_GAP_NS = 26_000_000


@dataclass(frozen=True)
class Clip:
    frames: np.ndarray
    """uint8 RGB (frames, height, width, 3): the whole view, shrunk."""
    commands: np.ndarray
    """(frames, actions), without the actions that never change."""
    stamps_ns: np.ndarray
    notes: list[str]


def _shrink(picture: np.ndarray) -> np.ndarray:
    scale = min(1, SHORT_SIDE / min(picture.shape[:2]))
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def read_clip(
    path: Path, topic: str | None, command_topic: str | None, start_s: float | None, length_s: float
) -> Clip:
    """`start_s` counts from the first frame. By default it is just before the commands first change."""
    with open_recording(path, topic) as recording:
        issued_ns, values = _read_commands(recording, command_topic)
        first_ns = next(recording.frames()).log_ns
        if start_s is None:
            changed_ns = issued_ns[(values != values[0]).any(1).argmax()]
            start_s = max(0, (changed_ns - first_ns) / SECOND_NS - 1)
        frames: list[np.ndarray] = []
        times: list[tuple[int, int]] = []
        for frame in recording.frames():
            elapsed = (frame.log_ns - first_ns) / SECOND_NS - start_s
            if elapsed > length_s:
                break
            is_early = times and 0 < frame.stamp_ns - times[-1][1] < LEAST_GAP_NS
            if elapsed >= 0 and frame.size == recording.size and not is_early:
                frames.append(_shrink(frame.rgb))
                times.append((frame.log_ns, frame.stamp_ns))
        notes = recording.notes()
    if len(frames) < LEAST_FRAMES:
        raise UserError(
            f"{path} has {len(frames)} frames in the {length_s:g} s after {start_s:g} s, and a split needs "
            f"{LEAST_FRAMES}. Record for longer, or change --start or --seconds."
        )
    logs_ns, stamps_ns = np.array(times).T
    seconds, issued = (logs_ns - first_ns) / SECOND_NS, (issued_ns - first_ns) / SECOND_NS
    if not (varying := varying_commands(seconds, issued, values)).size:
        raise UserError(
            f"The commands in {path} never change in the {length_s:g} s after {start_s:g} s, so nothing "
            "shows what they move. Choose a stretch in which the robot is driven, with --start."
        )
    return Clip(np.array(frames), varying, stamps_ns, notes)


def _read_commands(recording: Recording, name: str | None) -> tuple[np.ndarray, np.ndarray]:
    if (bag := recording.bag) is None:
        raise UserError(f"{recording.path} is a video. A split needs a bag with the robot's commands in it.")
    topic = choose_commands(bag, name, None)
    usable = read_commands(bag, topic.name, None) if topic else []
    if not usable:
        raise UserError(f"Found no commands in {recording.path}. Name their topic with --command-topic.")
    logs_ns, rows = zip(*(each for each in usable if len(each[1]) == len(usable[-1][1])))
    return np.array(logs_ns), np.array(rows, float)
