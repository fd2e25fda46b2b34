"""`robot-acci replay`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def replay(
    bag: Annotated[Path, typer.Argument(help="A ROS 1 or ROS 2 bag (a file or a folder), or a video.")],
    bundle: Annotated[Path, typer.Option(help="The bundle's folder.")],
    out: Annotated[Path, typer.Option(help="Where steps.csv, summary.json, report.html and replay.mcap go.")],
    topic: Annotated[str | None, typer.Option(help="The camera's topic, if there are several.")] = None,
    command_topic: Annotated[str | None, typer.Option(help="The commands to compare with.")] = None,
    joint_topic: Annotated[str | None, typer.Option(help="The encoders, if the bundle reads any.")] = None,
    camera: Annotated[Path | None, typer.Option(help="A calibration file, in place of camera_info.")] = None,
    camera_info: Annotated[bool, typer.Option(help="Use the bag's camera_info.")] = True,
    follow_node: Annotated[bool, typer.Option(help="Act on the frames that the node recorded using.")] = True,
    provider: Annotated[str, typer.Option(help="cpu, cuda, auto (the faster) or another provider.")] = "auto",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier replay.")] = False,
) -> None:
    """Run a bundle on a recording, and report what it saw and did."""
    from acci_deploy.frames.memory import keep_frame_memory
    from acci_deploy.replay import run

    keep_frame_memory()
    out = out.expanduser()
    summary = run.replay(
        bag.expanduser(),
        bundle,
        out,
        topic=topic,
        command_topic=command_topic,
        joint_topic=joint_topic,
        camera=camera,
        use_camera_info=camera_info,
        follow_node=follow_node,
        provider=provider,
        overwrite=overwrite,
    )
    frames = summary.frames
    calibration = f"calibrated by {summary.calibration}" if summary.calibration else "with no calibration"
    print(f"Replayed {frames.used} of {frames.total} frames from {summary.topic or bag}, {calibration}.")
    for line in (*summary.notes, *map(str, summary.agreements), summary.scene.headline, *summary.alarms):
        print(line)
    print(f"Report: {out / run.REPORT}")
