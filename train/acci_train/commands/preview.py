"""`robot-acci preview`."""

from pathlib import Path
from typing import Annotated

import typer

from acci_deploy.errors import UserError
from acci_train.commands.options import RewardCode

app = typer.Typer()

SHEET, FILM = "frames.png", "rollout.gif"


@app.command()
def preview(
    task: Annotated[str, typer.Argument(metavar="TASK", help="A task's name, file or folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="[default: a new folder under previews/]")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Draws the frames and the actions.")] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier pictures.")] = False,
    reward_code: RewardCode = None,
) -> None:
    """Draw what training would see, and look for the usual mistakes in a task."""
    from itertools import count

    from acci_deploy.staging import staged
    from acci_train.authoring.checks import check_task
    from acci_train.authoring.sheet import save_film, save_sheet
    from acci_train.sim.stability import quiet_physics
    from acci_train.tasks import load_task

    loaded = load_task(task, run_code=True)
    fresh = (Path("previews", str(number)) for number in count(1))
    out = out.expanduser() if out else next(folder for folder in fresh if not folder.exists())
    with staged(out, [SHEET, FILM], overwrite) as scratch, quiet_physics():
        findings = check_task(loaded)
        save_sheet(loaded, scratch / SHEET, seed)
        save_film(loaded, scratch / FILM, seed)
    print(f"Drew {out / SHEET} and {out / FILM}.")
    for finding in findings:
        print(f"{'Fault' if finding.is_fault else 'Warning'}: {finding.text}")
    if any(finding.is_fault for finding in findings):
        raise UserError("Training this task would be wasted. Fix each fault above first.")
    print("Found no fault.")
