"""The stretch of a recording that is diagnosed, as the training camera would have framed it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from acci_calibration.mapping import FrameMap, TrainingCamera
from acci_deploy import Policy, Step
from acci_deploy.errors import UserError
from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.manifest import Manifest
from acci_deploy.recordings import Recording, open_recording
from acci_deploy.recordings.commands import read_commands
from acci_deploy.replay.schedule import Schedule
from acci_deploy.replay.stepping import act, use_calibration

# The fit sees a little more than the policy does, which helps to place a camera that looks past the robot.
WIDEST_ASPECT = 1.5
# Commands this near the policy's own, as a share of their range, are its own.
AGREEMENT = 0.03
LONGEST_ANSWER_STEPS = 6


@dataclass(frozen=True)
class Source:
    """A recording, and which part of it to read."""

    path: Path
    topic: str | None = None
    command_topic: str | None = None
    start_s: float | None = None
    """From its first frame. By default the stretch ends where the motor was last driven."""


@dataclass(frozen=True)
class Commands:
    seconds: np.ndarray
    values: np.ndarray
    latency_s: float
    """From a frame's arrival to the command that answers it."""
    are_policys: bool


@dataclass(frozen=True)
class Footage:
    frames: np.ndarray
    """float32 (steps, height, width, 3) in grey levels, at the training camera's scale and maybe wider."""
    seen: np.ndarray
    """(height, width): which of those pixels the lens covers."""
    seconds: np.ndarray
    """Of each frame, from the recording's first."""
    steps: list[Step]
    commands: Commands | None
    rate_hz: float | None
    """The camera's, before thinning."""
    binning: float
    """How many times weaker a camera pixel's noise is in one of these."""
    is_whole: bool
    notes: list[str]


def read_footage(source: Source, policy: Policy, length_s: float) -> Footage:
    """At most `length_s` of the frames that the policy acts on."""
    with open_recording(source.path, source.topic) as recording:
        if policy.camera is None:
            use_calibration(policy, recording)
        schedule = Schedule(recording, policy.manifest, source.command_topic)
        logs_ns, values = _read_commands(recording, schedule.command_topic, policy.manifest)
        driven_ns = logs_ns[(values != policy.manifest.safe_action).any(1)]
        start_s = source.start_s or 0
        if source.start_s is None and len(driven_ns):
            start_s = max(0, (driven_ns[-1] - next(recording.frames()).log_ns) / SECOND_NS - length_s)

        frame_map = _frame_map(policy, recording.size)
        frames, times_ns, arrivals_ns, steps, is_whole = [], [], [], [], not start_s
        policy.reset()
        for cue in schedule:
            if cue.time_ns / SECOND_NS > start_s + length_s + 1e-6:
                is_whole = False
                break
            if cue.time_ns / SECOND_NS >= start_s and cue.frame.size == recording.size:
                frames.append(frame_map(cue.frame.rgb))
                times_ns.append(cue.time_ns)
                arrivals_ns.append(cue.frame.log_ns - cue.time_ns)
                steps.append(act(policy, cue))
        every_s = np.array(schedule.timeline.times_ns) / SECOND_NS
        if not frames:
            raise UserError(
                f"{source.path} lasts {every_s[-1]:.1f} s, so it has no frame after {start_s:g} s."
            )
        notes = [*recording.notes(), *schedule.notes]

    seconds = np.array(times_ns) / SECOND_NS
    every_s = every_s[every_s >= seconds[0]]
    issued = (logs_ns - int(np.median(arrivals_ns))) / SECOND_NS
    shape = (*recording.size[::-1], 3)
    seen = frame_map(np.full(shape, 255, np.uint8))[..., 0] > 250
    grain = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    return Footage(
        frames=np.array(frames, np.float32),
        seen=seen,
        seconds=seconds,
        steps=steps,
        commands=_answering(issued, values, seconds, steps, policy.manifest),
        rate_hz=(len(every_s) - 1) / float(np.ptp(every_s)) if len(every_s) > 5 else None,
        binning=max(1, float(grain.std() / frame_map(grain)[seen].std())),
        is_whole=is_whole,
        notes=notes,
    )


def _frame_map(policy: Policy, size: tuple[int, int]) -> FrameMap:
    trained = policy.manifest.camera
    margin = int(trained.height * np.clip(size[0] / size[1], 1, WIDEST_ASPECT) - trained.width) // 4 * 2
    view = TrainingCamera(trained.width + 2 * margin, trained.height, trained.fovy_deg)
    return FrameMap(view, size, policy.camera)


def _read_commands(
    recording: Recording, topic: str | None, manifest: Manifest
) -> tuple[np.ndarray, np.ndarray]:
    usable = read_commands(recording.bag, topic, manifest) if recording.bag and topic else []
    values = np.reshape([values for _, values in usable], (-1, len(manifest.actions)))
    return np.array([log_ns for log_ns, _ in usable], np.int64), values


def _answering(
    issued: np.ndarray, values: np.ndarray, seconds: np.ndarray, steps: list[Step], manifest: Manifest
) -> Commands | None:
    """Finds how long after its frame a command was issued, by which one matches the policy's own action."""
    # A small command can reach the recorder just ahead of the large frame that caused it.
    first = np.searchsorted(issued, seconds - 0.25 / manifest.control_rate_hz)
    if first[0] >= len(issued) or issued[0] > seconds[-1]:
        return None
    spans = np.array([action.high - action.low for action in manifest.actions])
    later = np.minimum(first + np.arange(LONGEST_ANSWER_STEPS)[:, None], len(issued) - 1)
    gaps = (np.abs(values[later] - [step.action for step in steps]) / spans).mean((1, 2))
    are_policys = bool(gaps.min() < AGREEMENT)
    answers = later[gaps.argmin() if are_policys else 0]
    return Commands(issued, values, float(np.median(issued[answers] - seconds)), are_policys)
