"""A run folder: its resolved settings, its checkpoint, TensorBoard's events and the bundle."""

import os
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from acci_deploy.bundle import TASK_FILE, TASK_FOLDER
from acci_deploy.errors import UserError
from acci_deploy.settings import Settings, read_settings, write_settings
from acci_deploy.staging import staged
from acci_train.recipes import Recipe
from acci_train.tasks import Task, load_task
from acci_train.trainer import Trainer

FORMAT_VERSION = 1
RUN_FILE, RECIPE_FILE, CHECKPOINT_FILE = "run.yaml", "recipe.yaml", "checkpoint.pt"
WEIGHTS = ("vae", "sac")
LEARNED = (*WEIGHTS, "randomization", "progress")


class RunSettings(Settings):
    format_version: int
    seed: int


@dataclass(frozen=True)
class Run:
    folder: Path
    task: Task
    recipe: Recipe
    seed: int

    @classmethod
    def create(cls, folder: Path, task: Task, recipe: Recipe, seed: int) -> "Run":
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise UserError(f"{folder} already exists. Continue it with --resume, or choose another --out.")
        with staged(folder, [TASK_FOLDER, RECIPE_FILE, RUN_FILE], overwrite=False) as staging:
            task.save(staging / TASK_FOLDER)
            write_settings(recipe, staging / RECIPE_FILE)
            write_settings(RunSettings(format_version=FORMAT_VERSION, seed=seed), staging / RUN_FILE)
        return cls(folder, task, recipe, seed)

    @classmethod
    def open(cls, folder: Path) -> "Run":
        if not (folder / RUN_FILE).is_file():
            raise UserError(f"{folder} is not a run: there is no {folder / RUN_FILE}.")
        settings = read_settings(RunSettings, folder / RUN_FILE)
        if settings.format_version > FORMAT_VERSION:
            raise UserError(
                f"{folder} has the newer run format {settings.format_version}. Upgrade robot-acci."
            )
        return cls(
            folder, load_task(folder / TASK_FILE), read_settings(Recipe, folder / RECIPE_FILE), settings.seed
        )

    @property
    def bundle(self) -> Path:
        return self.folder / "bundle"

    @property
    def checkpoint(self) -> Path:
        return self.folder / CHECKPOINT_FILE

    def save(self, trainer: Trainer) -> None:
        """Replace the checkpoint in one step, so that a crash leaves the last whole one."""
        state = {name: _pack(part.state_dict()) for name, part in trainer.parts().items()}
        partial = self.checkpoint.with_suffix(".partial")
        try:
            with partial.open("wb") as file:
                torch.save(state, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.checkpoint)
        finally:
            partial.unlink(missing_ok=True)

    def restore(self, device: torch.device, only: Sequence[str] = ()) -> Trainer:
        """The trainer as the checkpoint left it, or a new one if there is none yet.

        With `only=LEARNED` it is ready far sooner, and can be run and exported but not trained further.
        """
        trainer = Trainer(self.task, self.recipe, self.seed, device)
        if self.checkpoint.exists():
            self.load_into(trainer, only or list(trainer.parts()))
        return trainer

    def load_into(self, trainer: Trainer, names: Sequence[str]) -> None:
        """Give any trainer these of the checkpoint's parts, such as `WEIGHTS`. The rest is not read."""
        try:
            state = torch.load(self.checkpoint, map_location="cpu", weights_only=True, mmap=True)
            for name, part in trainer.parts().items():
                if name in names:
                    part.load_state_dict(_unpack(state[name]))
        except (RuntimeError, OSError, EOFError, KeyError, pickle.UnpicklingError) as error:
            raise UserError(f"{self.checkpoint} is damaged, or does not fit {RECIPE_FILE}: {error}") from None


def _pack(state: Any) -> Any:
    """Only tensors and plain values, so that loading a checkpoint never runs code."""
    if isinstance(state, dict):
        return {name: _pack(value) for name, value in state.items()}
    return {"numpy": torch.from_numpy(state)} if isinstance(state, np.ndarray) else state


def _unpack(state: Any) -> Any:
    if not isinstance(state, dict):
        return state
    if "numpy" in state:
        return state["numpy"].numpy().copy()
    return {name: _unpack(value) for name, value in state.items()}
