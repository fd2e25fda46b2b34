"""A sweep's folder: held by one command at a time, with a run folder for each trial."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from acci_deploy import disk
from acci_deploy.errors import UserError
from acci_train.run import RUN_FILE, Run
from acci_train.sweep.plan import Plan
from acci_train.sweep.worker import LOCK_FILE, Claim


@contextmanager
def claimed(folder: Path) -> Iterator[Claim]:
    lock = folder / LOCK_FILE
    if folder.exists() and not lock.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} exists, and no sweep made it. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    with lock.open("ab", buffering=0) as file:
        if disk.lock(file) is False:
            raise UserError(f"Another sweep is running in {folder}. Let it end, or choose another --out.")
        token = uuid4().hex
        file.truncate(0)
        file.write(token.encode())
        yield Claim(folder.resolve(), token)


def check_runs(plan: Plan, folder: Path) -> None:
    """A run that was started under other settings must not pass for this sweep's."""
    for trial in plan.trials:
        if (folder / trial.path / RUN_FILE).exists():
            run = Run.open(folder / trial.path)
            if run.recipe != trial.recipe or run.seed != trial.seed or not run.task.same_as(trial.task):
                raise UserError(
                    f"{run.folder} was started with other settings than the sweep now gives it. "
                    "Rename that recipe in the sweep file, remove its runs, or choose another --out."
                )


def create_runs(plan: Plan, folder: Path) -> None:
    for trial in plan.trials:
        if not (folder / trial.path / RUN_FILE).exists():
            Run.create(folder / trial.path, trial.task, trial.recipe, trial.seed)
