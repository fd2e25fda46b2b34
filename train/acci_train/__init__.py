"""Tasks, simulators, SAC-ACCI, export and evaluation."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from acci_train.tasks import Task


def train(
    task: "Task | str | Path",
    out: str | Path,
    *,
    recipe: str | Path = "acci",
    seed: int = 0,
    scale: float = 1,
    changes: Sequence[str] = (),
    device: str = "auto",
) -> Path:
    """Do what `robot-acci train` does, and give the bundle's folder. `changes` are those of `--set`."""
    # Imported here, so that the commands that need no torch start without it.
    from acci_train import hardware, training
    from acci_train.recipes import load_recipe
    from acci_train.run import Run
    from acci_train.tasks import Task, load_task

    chosen_task = task if isinstance(task, Task) else load_task(task, run_code=True)
    chosen_recipe = load_recipe(recipe, changes, scale, chosen_task)
    chosen_device = hardware.choose_device(device)
    training.check_it_can_run(chosen_task, chosen_recipe, chosen_device)
    run = Run.create(Path(out).expanduser(), chosen_task, chosen_recipe, seed)
    training.train(run, chosen_device)
    return run.bundle
