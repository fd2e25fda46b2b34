"""`robot-acci adapt`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from acci_train.commands.options import Bag, Camera, CommandTopic, Device, RewardCode, Start, Topic

app = typer.Typer()


@app.command()
def adapt(
    bag: Bag,
    run: Annotated[Path, typer.Option(help="The run whose bundle drove the robot. It is only read.")],
    out: Annotated[Path, typer.Option(metavar="RUN2", help="The new run's folder.")],
    topic: Topic = None,
    command_topic: CommandTopic = None,
    camera: Camera = None,
    start: Start = None,
    device: Device = "auto",
    resume: Annotated[bool, typer.Option("--resume", help="Continue RUN2 if it was begun.")] = False,
    reward_code: RewardCode = None,
) -> None:
    """Fine-tune a policy for the robot in a recording, and export it to RUN2/bundle."""
    from acci_train import adaptation, hardware
    from acci_train.diagnosis import Source
    from acci_train.run import Run

    source, out = Source(bag.expanduser(), topic, command_topic, start), out.expanduser()
    parent = Run.open(run.expanduser())
    done = adaptation.adapt(source, parent, out, hardware.choose_device(device), camera, resume)
    print(done.diagnosis.headline)
    print(f"In the fitted simulator the return went from {done.before:.0f} to {done.after:.0f}.")
    print(f"Exported {out / 'bundle'}.")
    if done.after < done.solved - 0.05 * abs(done.solved):
        print(
            f"That is under the {done.solved:g} that solves the task. Mend the rig instead.", file=sys.stderr
        )
