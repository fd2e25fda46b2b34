"""Takes a run from wherever it stands to its bundle."""

import sys
from statistics import fmean

import torch

from acci_deploy.errors import UserError
from acci_train import hardware
from acci_train.export import export_bundle
from acci_train.monitor import Monitor
from acci_train.playing import usual_returns
from acci_train.recipes import Recipe
from acci_train.run import Run
from acci_train.sim import gl
from acci_train.tasks import Task
from acci_train.vae.slots import Slots

# What a run takes besides its stored frames.
WORKING_BYTES = 1.5e9


def check_it_can_run(task: Task, recipe: Recipe, device: torch.device) -> None:
    """Say what would stop the run, before its folder is made."""
    Slots(task, recipe)
    if recipe.sees_pixels:
        gl.context()
    if not (recipe.learns_jointly or recipe.schedule.scouting_iterations):
        return
    schedule, collection, steps = recipe.schedule, recipe.collection, recipe.sac.kept_steps
    if not schedule.minutes:
        iterations = schedule.scouting_iterations or schedule.iterations
        steps = min(steps, iterations * collection.steps * collection.robots)
    step_bytes = 3 * task.camera.width * task.camera.height * (1 if recipe.vae.sharing == "none" else 2)
    memory = hardware.memory_bytes(device)
    if steps > (fitting := int((memory - WORKING_BYTES) / step_bytes)):
        raise UserError(
            f"The frames of {steps:,} steps take {steps * step_bytes / 1e9:.1f} GB, and the {device.type} "
            f"has {memory / 1e9:.1f} GB in all. Keep fewer with --set sac.kept_steps={max(fitting, 1000)}."
        )


def train(run: Run, device: torch.device, cores: int | None = None) -> float:
    """Gives the exported bundle's return over one MuJoCo episode. `cores` is the most that it may use.

    A recipe that reads the true state has no bundle, and gives the mean return of ten episodes.
    """
    check_it_can_run(run.task, run.recipe, device)
    hardware.use_threads(1)
    trainer, sees_pixels = run.restore(device), run.recipe.sees_pixels
    precision = "bfloat16" if sees_pixels and hardware.has_bfloat16(device) else "float32"
    source = f"drawing through {gl.describe()}" if sees_pixels else "from the true state"
    print(f"Training on {device} in {precision}, {source}.", file=sys.stderr)
    with Monitor(trainer, run.folder) as monitor:
        for report in trainer.iterate(cores):
            monitor.show(report)
            progress = trainer.progress
            if progress.iteration % run.recipe.schedule.checkpoint_every == 0 or progress.share == 1:
                run.save(trainer)
    return (
        export_bundle(trainer, run.bundle, overwrite=True) if sees_pixels else fmean(usual_returns(trainer))
    )
