"""What summary.json holds."""

from dataclasses import dataclass

import numpy as np

from acci_deploy.policy import Policy
from acci_deploy.readings import Monitor, Reading
from acci_deploy.readings.unexplained import ErrorMap, Unexplained
from acci_deploy.replay.findings import Agreement, Timing
from acci_deploy.replay.scene import Scene
from acci_deploy.replay.schedule import Schedule
from acci_deploy.replay.trips import Trip, TripFinder


@dataclass(frozen=True)
class FrameCounts:
    total: int
    used: int
    thinned: int
    """Readable, and passed over by the thinning rule or by the node."""
    unreadable: int
    on_log_time: int
    clock_jumps: int


@dataclass(frozen=True)
class Summary:
    recording: str
    bundle: str
    bundle_warning: str | None
    """Set if the policy did not learn its task."""
    topic: str | None
    frame_size: tuple[int, int]
    calibration: str | None
    """A file or a camera_info topic. Without one, frames were cropped."""
    missing_view: float
    steps: int
    history_resets: int
    frames: FrameCounts
    timing: Timing
    scene: Scene
    factors: list[Reading]
    """Over the whole recording, the most suspect first."""
    false_alarm_rate: float
    unexplained: Unexplained
    trips: list[Trip]
    commands: Agreement | None
    node: Agreement | None
    notes: list[str]

    @property
    def alarms(self) -> list[str]:
        return [f"{reading.name} reads {reading}." for reading in self.factors if reading.alarming]

    @property
    def agreements(self) -> list[Agreement]:
        return [agreement for agreement in (self.node, self.commands) if agreement]


def summarize(
    schedule: Schedule,
    policy: Policy,
    rows: np.ndarray,
    calibration: str | None,
    trips: TripFinder,
    monitor: Monitor,
    errors: ErrorMap,
) -> Summary:
    """From a schedule that has been read, and its trace's rows."""
    recording, timeline, manifest = schedule.recording, schedule.timeline, policy.manifest
    readable = len(timeline.times_ns)
    frames = FrameCounts(
        total=readable + recording.unreadable,
        used=len(rows),
        thinned=readable - len(rows),
        unreadable=recording.unreadable,
        on_log_time=timeline.on_log_time if recording.bag else 0,
        clock_jumps=timeline.jumps,
    )
    timing = Timing.measure(np.array(timeline.times_ns), manifest.control_rate_hz)
    known = rows[rows["history_known"]]

    def compare(topic: str | None, recorded: np.ndarray) -> Agreement | None:
        return Agreement.compare(topic, known["action"], recorded, manifest) if topic else None

    return Summary(
        recording=_legible(recording.path),
        bundle=_legible(policy.bundle.folder),
        bundle_warning=manifest.warning,
        topic=recording.topic,
        frame_size=recording.size,
        calibration=calibration and _legible(calibration),
        missing_view=policy.missing_view,
        steps=len(rows),
        history_resets=int(rows["reset"][1:].sum()),
        frames=frames,
        timing=timing,
        scene=Scene.judge(rows["misfit"], rows["latent"], manifest),
        factors=sorted(
            monitor.readings(), key=lambda reading: (reading.state == "unknown", -reading.suspicion)
        ),
        false_alarm_rate=manifest.reference.false_alarm_rate,
        unexplained=errors.summary(),
        trips=trips.trips,
        commands=compare(schedule.command_topic, schedule.commands.answering(known["answered_ns"])),
        node=compare(schedule.step_topic, known["node_action"]),
        notes=[
            *map(_legible, recording.notes()),
            *schedule.notes,
            *_timing_notes(timing, frames),
            *_node_notes(schedule.steps_without_frame, len(rows) - len(known)),
            *trips.notes(),
        ],
    )


def _legible(name: object) -> str:
    """A file's name need not be UTF-8, as after unzipping an archive from Windows."""
    return str(name).encode(errors="replace").decode()


def _timing_notes(timing: Timing, frames: FrameCounts) -> list[str]:
    notes = []
    if timing.camera_too_slow and timing.camera_rate_hz:
        notes.append(
            f"The camera runs at {timing.camera_rate_hz:.3g} Hz, slower than the control rate of "
            f"{timing.control_rate_hz:g} Hz. Velocities come out "
            f"{timing.control_rate_hz / timing.camera_rate_hz:.3g} times too high, so the actions are wrong. "
            "Raise the frame rate, or train at this one."
        )
    if timing.missing_frames > frames.unreadable:
        notes.append(
            f"Gaps in the times suggest missing frames: about {timing.missing_frames - frames.unreadable}. "
            f"The longest gap is {1000 * timing.longest_gap_s:.0f} ms."
        )
    if frames.on_log_time:
        notes.append(
            f"Frames placed by log time, as their stamps are zero or repeated: {frames.on_log_time}."
        )
    if frames.clock_jumps:
        notes.append(f"Jumps in the stamps: {frames.clock_jumps}. No frame was lost to them.")
    return notes


def _node_notes(steps_without_frame: int, unknown_steps: int) -> list[str]:
    notes = []
    if steps_without_frame:
        notes.append(f"Steps of the node whose frame is not in the bag: {steps_without_frame}.")
    if unknown_steps:
        notes.append(
            f"Steps left out of the comparison: {unknown_steps}. The node's history there reaches back "
            "before the recording, or to messages that the recorder missed."
        )
    return notes
