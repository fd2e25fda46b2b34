"""Takes a run from wherever it stands to its bundle."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import fmean

import torch

from acci_deploy.errors import UserError
from acci_deploy.staging import NO_ROOM
from acci_train import hardware
from acci_train.export import export_bundle
from acci_train.monitor import Monitor
from acci_train.playing import usual_returns
from acci_train.recipes import Recipe
from acci_train.run import WEIGHTS, Run, locked
from acci_train.sim import gl
from acci_train.sim.stability import quiet_physics
from acci_train.tasks import Task
from acci_train.trainer import Trainer
from acci_train.vae.slots import Slots

# What a run takes besides its stored frames.
WORKING_BYTES = 1.5e9

_log = logging.getLogger(__name__)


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


@quiet_physics()
@hardware.using_threads(1)
def train(run: Run, device: torch.device, cores: int | None = None) -> float:
    """Gives the policy's mean return in MuJoCo. `cores` is the most that it may use.

    A recipe that reads the true state has no bundle.
    """
    check_it_can_run(run.task, run.recipe, device)
    with _explaining_stops(run), locked(run.folder):
        trainer, sees_pixels = run.restore(device), run.recipe.sees_pixels
        precision = "bfloat16" if sees_pixels and hardware.has_bfloat16(device) else "float32"
        source = f"drawing through {gl.describe()}" if sees_pixels else "from the true state"
        print(f"Training on {device} in {precision}, {source}.", file=sys.stderr)
        with Monitor(trainer, run.folder) as monitor:
            for report in trainer.iterate(cores):
                _check_weights(trainer)
                monitor.show(report)
                progress = trainer.progress
                if progress.iteration % run.recipe.schedule.checkpoint_every == 0 or progress.share == 1:
                    run.save(trainer)
        if sees_pixels:
            return export_bundle(trainer, run.bundle, overwrite=True)
    total, solved = fmean(usual_returns(trainer)), run.task.settings.solved_return
    if total < solved:
        _log.warning(
            f"This policy did not learn its task: it returned {total:.1f}, and {solved:g} solves it."
        )
    return total


def _check_weights(trainer: Trainer) -> None:
    """The trainer checks its losses, but an iteration's last update comes after them."""
    for name, part in trainer.parts().items():
        if name in WEIGHTS and not torch.stack([each.isfinite().all() for each in part.parameters()]).all():
            raise UserError(
                f"Training diverged in iteration {trainer.progress.iteration}: the weights of {name} stopped "
                f"being finite. Lower {name}.learning_rate."
            )


@contextmanager
def _explaining_stops(run: Run) -> Iterator[None]:
    try:
        with hardware.raising_memory_errors():
            yield
    except KeyboardInterrupt:
        print(f"Stopped. Continue with: {run.resume_command}", file=sys.stderr)
        raise
    except (OSError, UserError) as error:
        cause = error.__cause__ or error
        if not (isinstance(cause, OSError) and cause.errno in NO_ROOM):
            raise
        raise UserError(
            f"There is no room to write in {run.folder}: {cause.strerror}. What it had saved is whole. "
            f"Free some space, then continue with: {run.resume_command}"
        ) from None
    except MemoryError:
        raise UserError(
            "Training ran out of memory. Lower sac.kept_steps, vae.kept_scenes, a batch's size or the task's "
            "image_size, and start again with another --out."
        ) from None
