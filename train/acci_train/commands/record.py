"""`robot-acci record`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from acci_deploy.errors import UserError
from acci_train.commands.options import Shift, Simulator

app = typer.Typer()

_LONGEST_SIDE, _MOST_SECONDS = 4096, 1e6


@app.command()
def record(
    bundle: Annotated[Path, typer.Argument(help="The bundle's folder.")],
    out: Annotated[Path, typer.Option(help="NAME.mcap, NAME.bag (ROS 1), or else a ROS 2 bag folder.")],
    sim: Simulator = "pybullet",
    shift: Shift = None,
    size: Annotated[str, typer.Option(metavar="WIDTHxHEIGHT", help="The camera's frame size.")] = "320x240",
    fovy: Annotated[
        float | None, typer.Option(help="Its vertical field of view in degrees. [default: the task's]")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="How long to record. [default: one episode]")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Draws the start, the clutter and the noise.")] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier bag.")] = False,
) -> None:
    """Record a bag of frames and commands from a simulated robot."""
    frame_size = _parse_size(size)
    if fovy is not None and not 1 <= fovy <= 170:
        raise UserError(f"--fovy must lie between 1 and 170 degrees, not {fovy:g}.")
    if seconds is not None and not 0 < seconds <= _MOST_SECONDS:
        raise UserError(f"--seconds must lie above 0 and up to {_MOST_SECONDS:,.0f}, not {seconds:g}.")

    from acci_deploy import Policy
    from acci_deploy.bundle import TASK_FILE
    from acci_deploy.progress import progress_bar
    from acci_train import record as recorder
    from acci_train.rigs import open_rig, parse_shifts
    from acci_train.tasks import load_task

    policy = Policy.load(bundle)
    task = load_task(policy.bundle.folder / TASK_FILE)
    rate_hz = task.settings.control_rate_hz
    steps = max(1, round(seconds * rate_hz)) if seconds else task.settings.episode_steps
    with (
        open_rig(task, sim, parse_shifts(shift or [], task), frame_size, fovy, seed) as rig,
        progress_bar("Recording", steps / rate_hz) as advance_to,
    ):
        episode = recorder.record(
            policy, rig, out.expanduser(), steps, overwrite, lambda shot: advance_to(shot.stamp_ns / 1e9)
        )
    scored = f" Return: {episode.total:.1f}." if task.can_score else ""
    print(f"Recorded {steps / rate_hz:g} s of the simulated robot in {out}.{scored}")


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*[x\N{MULTIPLICATION SIGN}]\s*(\d+)\s*", text, re.IGNORECASE)
    if not match or not all(0 < int(side) <= _LONGEST_SIDE for side in match.groups()):
        raise UserError(f"--size is WIDTHxHEIGHT, each up to {_LONGEST_SIDE}, as in 640x480, not {text}.")
    return int(match[1]), int(match[2])
