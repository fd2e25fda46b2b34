"""`robot-acci replay`, from the recording to the four files."""

from contextlib import closing
from pathlib import Path

import pydantic_core

from acci_deploy.errors import UserError
from acci_deploy.policy import Policy
from acci_deploy.progress import progress_bar
from acci_deploy.readings import Monitor
from acci_deploy.recordings import open_recording
from acci_deploy.recordings.writer import write_bag
from acci_deploy.replay.pictures import Pictures
from acci_deploy.replay.report.replay_page import render_replay
from acci_deploy.replay.schedule import Schedule
from acci_deploy.replay.stepping import act, ahead, use_calibration
from acci_deploy.replay.summary import Summary, summarize
from acci_deploy.replay.trace import Trace
from acci_deploy.replay.trips import TripFinder
from acci_deploy.staging import staged

OUTPUTS = STEPS, SUMMARY, REPORT, MCAP = "steps.csv", "summary.json", "report.html", "replay.mcap"


def replay(
    path: Path,
    bundle: Path,
    out: Path,
    *,
    topic: str | None = None,
    command_topic: str | None = None,
    joint_topic: str | None = None,
    camera: Path | None = None,
    use_camera_info: bool = True,
    follow_node: bool = True,
    provider: str = "auto",
    overwrite: bool = False,
) -> Summary:
    """Run a bundle on a bag or a video, and write `OUTPUTS` into the folder `out`."""
    if path.resolve() == (out / MCAP).resolve():
        raise UserError(f"{path} would be replaced by its own replay. Choose another --out.")
    policy = Policy.load(bundle, provider, camera)
    with staged(out, OUTPUTS, overwrite) as scratch, open_recording(path, topic) as recording:
        calibration = (
            str(camera) if camera else use_calibration(policy, recording) if use_camera_info else None
        )
        schedule = Schedule(recording, policy.manifest, command_topic, follow_node, joint_topic)
        if policy.manifest.encoders and not (schedule.joint_topic or schedule.step_topic):
            raise UserError(
                f"The bundle reads the encoders of {', '.join(policy.manifest.encoders)}, and {path} has no "
                "joint_states topic. Record it with the camera, or name another with --joint-topic."
            )
        trips, monitor = TripFinder(policy.manifest), Monitor(policy.manifest, keep_all=True)
        trace, pictures = _step_through(schedule, policy, trips, monitor, scratch / MCAP)
        summary = summarize(schedule, policy, trace.rows, calibration, trips, monitor, pictures.errors)
        trace.write_csv(scratch / STEPS)
        (scratch / SUMMARY).write_bytes(pydantic_core.to_json(summary, indent=2, inf_nan_mode="null") + b"\n")
        page = render_replay(summary, policy.manifest, schedule, trace.rows, monitor, pictures)
        (scratch / REPORT).write_text(page, encoding="utf-8")
    return summary


def _step_through(
    schedule: Schedule, policy: Policy, trips: TripFinder, monitor: Monitor, mcap: Path
) -> tuple[Trace, Pictures]:
    """Reading, acting and writing each have a thread."""
    recording, trace = schedule.recording, Trace(policy.manifest)
    with (
        write_bag(mcap, compress=False) as writer,
        closing(ahead(schedule)) as cues,
        closing(ahead((cue, act(policy, cue)) for cue in cues)) as steps,
        progress_bar("Replaying", recording.frame_count) as advance_to,
    ):
        pictures = Pictures(policy, writer, recording.frame_count)
        for cue, step in steps:
            trace.add(cue, step)
            trips.add(cue, step)
            monitor.add(step)
            pictures.add(cue, step)
            advance_to(len(schedule.timeline.times_ns) + recording.unreadable)
    return trace, pictures
