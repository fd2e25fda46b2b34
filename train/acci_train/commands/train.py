"""`robot-acci train` and `robot-acci export`."""

import re
import sys
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from acci_deploy.errors import UserError
from acci_train.commands.options import Device, RewardCode

app = typer.Typer()


@app.command()
def train(
    task: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="[default: the recipe's, as cartpole]")
    ] = None,
    recipe: Annotated[str | None, typer.Option(metavar="NAME|FILE", help="[default: acci]")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32 - 1, metavar="N", help="[default: 0]")] = None,
    device: Device = "auto",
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
    name = re.sub(r"[/\\\0]", "-", chosen_task.settings.name)
    folder = (out or Path("runs", f"{name}-{seed or 0}")).expanduser()

    from acci_train import hardware, training
    from acci_train.run import Run, is_run

    chosen_device, names_recipe = hardware.choose_device(device), bool(recipe or changes or scale)
    if resume and is_run(folder):
        run = Run.open(folder)
        differs = {
            "--task": task and not chosen_task.same_as(run.task),
            "--seed": seed is not None and seed != run.seed,
            "--recipe, --set or --scale": names_recipe and load_recipe(*settings, run.task) != run.recipe,
        }
        if options := [option for option, different in differs.items() if different]:
            raise UserError(f"{folder} was started with another {options[0]}. To resume it, give only --out.")
        if task:  # The user has named it, so its Python rewards may run.
            run = replace(run, task=chosen_task)
    elif resume and not (task or names_recipe or seed is not None):
        raise UserError(
            f"{folder} holds no run. If one was stopped before it began, give its first command again."
        )
    else:
        training.check_it_can_run(chosen_task, chosen_recipe, chosen_device)
        run = Run.create(folder, chosen_task, chosen_recipe, seed or 0)
        if resume:
            print(f"{folder} held no run yet, so it starts now.", file=sys.stderr)
    total = training.train(run, chosen_device)
    print(f"Trained in {time.monotonic() - started:.0f} s.")
    if run.recipe.sees_pixels:
        _announce(run.bundle, total)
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
    from acci_train.run import LEARNED, Run, locked

    opened = Run.open(run.expanduser())
    if not opened.recipe.sees_pixels:
        raise UserError(f"{run} learned from the true state, which no robot has. Train with a pixel recipe.")
    if not opened.checkpoint.exists():
        raise UserError(f"{run} has no checkpoint yet. Continue it with: {opened.resume_command}")
    bundle = out.expanduser() if out else opened.bundle
    if out and bundle.exists():
        raise UserError(f"{bundle} already exists. Choose another --out.")
    with hardware.using_threads(1), nullcontext() if out else locked(opened.folder):
        trainer = opened.restore(hardware.choose_device("cpu"), LEARNED)
        _announce(bundle, export_bundle(trainer, bundle, overwrite=out is None))


def _announce(bundle: Path, total: float) -> None:
    print(f"Exported {bundle}. It matches torch, and its mean return in MuJoCo is {total:.1f}.")
