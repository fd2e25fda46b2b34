"""A run folder: its resolved settings, its checkpoint, TensorBoard's events and the bundle."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import Field

from acci_deploy import disk
from acci_deploy.bundle import TASK_FILE, TASK_FOLDER
from acci_deploy.errors import UserError
from acci_deploy.settings import Settings, parse_yaml, read_settings, validate, write_settings
from acci_deploy.staging import SCRATCH_PREFIX, staged, staged_path
from acci_train.checkpoints import copy_parts, load_parts, write_parts
from acci_train.recipes import Recipe
from acci_train.tasks import Task, load_task
from acci_train.trainer import Trainer

FORMAT_VERSION = 1
RUN_FILE, RECIPE_FILE, CHECKPOINT_FILE = "run.yaml", "recipe.yaml", "checkpoint.pt"
INHERITED_FILE, LOCK_FILE = "inherited.pt", ".run.lock"
WEIGHTS = ("vae", "sac")
LEARNED = (*WEIGHTS, "randomization", "progress")


class RunSettings(Settings):
    format_version: int
    seed: int = Field(ge=0, lt=2**64)


@dataclass(frozen=True)
class Run:
    folder: Path
    task: Task
    recipe: Recipe
    seed: int

    @classmethod
    def create(
        cls, folder: Path, task: Task, recipe: Recipe, seed: int, parent: "Run | None" = None
    ) -> "Run":
        """With a `parent`, it will start from that run's weights."""
        settings = validate(RunSettings, {"format_version": FORMAT_VERSION, "seed": seed}, "The run")
        check_unused(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            check_unused(folder)
            (folder / INHERITED_FILE).unlink(missing_ok=True)
            # The run file comes last, so a folder that has it has the rest.
            names = [TASK_FOLDER, RECIPE_FILE, *([INHERITED_FILE] if parent else []), RUN_FILE]
            with staged(folder, names, overwrite=True) as scratch:
                task.files.save(scratch / TASK_FOLDER)
                write_settings(recipe, scratch / RECIPE_FILE)
                write_settings(settings, scratch / RUN_FILE)
                if parent:
                    copy_parts(parent.checkpoint, WEIGHTS, scratch / INHERITED_FILE)
        return cls(folder, task, recipe, seed)

    @classmethod
    def open(cls, folder: Path) -> "Run":
        path = folder / RUN_FILE
        if not is_run(folder):
            raise UserError(f"{folder} is not a run: there is no {path}.")
        data = parse_yaml(path, path)
        version = data.get("format_version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise UserError(f"{folder} has the newer run format {version}. Upgrade robot-acci.")
        seed = validate(RunSettings, data, path).seed
        return cls(folder, load_task(folder / TASK_FILE), read_settings(Recipe, folder / RECIPE_FILE), seed)

    @property
    def bundle(self) -> Path:
        return self.folder / "bundle"

    @property
    def checkpoint(self) -> Path:
        return self.folder / CHECKPOINT_FILE

    @property
    def resume_command(self) -> str:
        return f"robot-acci train --resume --out {shlex.quote(str(self.folder))}"

    def save(self, trainer: Trainer) -> None:
        with staged_path(self.checkpoint, overwrite=True) as draft:
            write_parts(trainer.parts(), draft)

    def restore(self, device: torch.device, only: Sequence[str] = ()) -> Trainer:
        """The trainer as the checkpoint left it, or as the run starts if there is none yet.

        With `only=LEARNED` it is ready far sooner, and can be run and exported but not trained further.
        """
        trainer = Trainer(self.task, self.recipe, self.seed, device)
        parts, inherited = trainer.parts(), self.folder / INHERITED_FILE
        if self.checkpoint.exists():
            load_parts({name: parts[name] for name in parts if name in only or not only}, self.checkpoint)
        elif inherited.exists():
            load_parts({name: parts[name] for name in WEIGHTS}, inherited)
        return trainer


def is_run(folder: Path) -> bool:
    return (folder / RUN_FILE).is_file()


def check_unused(folder: Path) -> None:
    """A new run may go where there is nothing, or only what a kill left of one that was being made."""
    if is_run(folder):
        raise UserError(f"{folder} already exists. Continue it with --resume, or choose another --out.")
    names = {path.name for path in folder.glob("*") if not path.name.startswith(SCRATCH_PREFIX)}
    half_made = {LOCK_FILE, TASK_FOLDER, RECIPE_FILE, INHERITED_FILE} if LOCK_FILE in names else set()
    if folder.is_file() or names - half_made:
        raise UserError(f"{folder} already exists, and is not a run. Choose another --out.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other writers out of a run. The lock dies with its process."""
    with (folder / LOCK_FILE).open("ab") as file:
        if disk.lock(file) is False:
            raise UserError(f"Another command is writing to {folder}. Let it end, or choose another --out.")
        yield
