"""`robot-acci train` and `robot-acci export`."""

import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from acci_deploy.errors import UserError
from acci_train.commands.evaluate import RewardCode

app = typer.Typer()


@app.command()
def train(
    task: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="[default: the recipe's, as cartpole]")
    ] = None,
    recipe: Annotated[str | None, typer.Option(metavar="NAME|FILE", help="[default: acci]")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32 - 1, metavar="N", help="[default: 0]")] = None,
    device: Annotated[str, typer.Option(metavar="auto|cpu|cuda")] = "auto",
    scale: Annotated[float | None, typer.Option(help="0.1 runs a tenth of every stage. [default: 1]")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run from its checkpoint.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="[default: runs/TASK-SEED]")] = None,
    reward_code: RewardCode = None,
) -> None:
    """Learn a task from pixels, and export the policy to RUN/bundle."""
    started = time.monotonic()
    from acci_train.recipes import load_recipe
    from acci_train.tasks import load_task

    settings = recipe or "acci", changes or [], 1 if scale is None else scale
    chosen_task = load_task(task or load_recipe(*settings).task, run_code=bool(task))
    chosen_recipe = load_recipe(*settings, chosen_task)
    folder = (out or Path("runs", f"{chosen_task.settings.name}-{seed or 0}")).expanduser()

    from acci_train import hardware, training
    from acci_train.run import Run

    chosen_device = hardware.choose_device(device)
    if resume:
        run = Run.open(folder)
        differs = {
            "--task": task and not chosen_task.same_as(run.task),
            "--seed": seed is not None and seed != run.seed,
            "--recipe, --set or --scale": (recipe or changes or scale)
            and load_recipe(*settings, run.task) != run.recipe,
        }
        if options := [option for option, different in differs.items() if different]:
            raise UserError(f"{folder} was started with another {options[0]}. To resume it, give only --out.")
    else:
        training.check_it_can_run(chosen_task, chosen_recipe, chosen_device)
        run = Run.create(folder, chosen_task, chosen_recipe, seed or 0)
    try:
        total = training.train(run, chosen_device)
    except KeyboardInterrupt:
        print(f"Stopped. Continue with: robot-acci train --resume --out {folder}", file=sys.stderr)
        raise
    print(f"Trained in {time.monotonic() - started:.0f} s.")
    if run.recipe.sees_pixels:
        _announce(run.bundle, total, run.task.settings.solved_return)
    else:
        print(f"From the true state, the mean return of ten MuJoCo episodes is {total:.1f}.")


@app.command()
def export(
    run: Annotated[Path, typer.Argument(help="A folder that `train` made.")],
    out: Annotated[Path | None, typer.Option(metavar="BUNDLE", help="[default: RUN/bundle]")] = None,
    reward_code: RewardCode = None,
) -> None:
    """Export the bundle again, from the run's checkpoint."""
    from acci_train import hardware
    from acci_train.export import export_bundle
    from acci_train.run import LEARNED, Run

    opened = Run.open(run.expanduser())
    if not opened.recipe.sees_pixels:
        raise UserError(f"{run} learned from the true state, which no robot has. Train with a pixel recipe.")
    if not opened.checkpoint.exists():
        raise UserError(
            f"{run} has no checkpoint yet. Continue it with: robot-acci train --resume --out {run}"
        )
    bundle = out.expanduser() if out else opened.bundle
    if out and bundle.exists():
        raise UserError(f"{bundle} already exists. Choose another --out.")
    hardware.use_threads(1)
    total = export_bundle(
        opened.restore(hardware.choose_device("cpu"), LEARNED), bundle, overwrite=out is None
    )
    _announce(bundle, total, opened.task.settings.solved_return)


def _announce(bundle: Path, total: float, solved: float) -> None:
    print(f"Exported {bundle}. It matches torch over a MuJoCo episode, with a return of {total:.1f}.")
    if total < solved:
        print(
            f"That is under the {solved:g} that solves the task. Do not put it on a robot.", file=sys.stderr
        )
