"""`robot-acci diagnose`."""

from pathlib import Path
from typing import Annotated

import typer

from acci_train.commands.options import Bag, Camera, CommandTopic, RewardCode, Start, Topic

app = typer.Typer()


@app.command()
def diagnose(
    bag: Bag,
    bundle: Annotated[Path, typer.Option(help="The bundle's folder.")],
    out: Annotated[Path, typer.Option(help="Where diagnosis.json and report.html go.")],
    topic: Topic = None,
    command_topic: CommandTopic = None,
    camera: Camera = None,
    start: Start = None,
    threshold: Annotated[
        float, typer.Option(help="The share of the return that a failed factor costs.")
    ] = 0.15,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier diagnosis.")] = False,
    reward_code: RewardCode = None,
) -> None:
    """Say which factor failed to transfer to a recorded robot, and what it costs."""
    from acci_deploy import Policy
    from acci_train import diagnosis

    source, out = diagnosis.Source(bag.expanduser(), topic, command_topic, start), out.expanduser()
    found = diagnosis.diagnose(source, Policy.load(bundle, camera=camera), out, threshold, overwrite)
    for line in (*found.notes, found.headline, *found.advice):
        print(line)
    print(f"Report: {out / diagnosis.REPORT}")
