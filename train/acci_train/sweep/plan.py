"""Expands a sweep file into its runs, and checks every one before any starts."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from unicodedata import normalize

from acci_deploy.errors import UserError
from acci_deploy.settings import read_settings
from acci_train.evaluation.suites import load_suite
from acci_train.recipes import Recipe, load_recipe
from acci_train.sweep.settings import SweepSettings
from acci_train.tasks import Task, load_task


@dataclass(frozen=True)
class Trial:
    """One run of a sweep."""

    variant: str
    """The recipe's name and the grid's values: a row of the table."""
    task: Task
    recipe: Recipe
    seed: int
    path: Path
    """Of its run folder, inside the sweep's."""


@dataclass(frozen=True)
class Plan:
    name: str
    settings: SweepSettings
    trials: list[Trial]
    """Seed by seed, so that a sweep that is cut short still has every row."""


def load_plan(file: Path, scale: float | None = None) -> Plan:
    """`scale` replaces the file's."""
    if not file.is_file():
        raise UserError(f"There is no sweep file {file}.")
    settings = read_settings(SweepSettings, file)
    rows = list(_rows(settings, file, settings.scale if scale is None else scale))
    folders = [str(row.path).casefold() for row in rows]
    if twice := [row.variant for row, folder in zip(rows, folders) if folders.count(folder) > 1]:
        raise UserError(
            f"{file}: two rows would share the folder of {twice[0]}. "
            "Give each recipe a name of its own, and list each value of the grid once."
        )
    trials = [
        replace(row, seed=seed, path=row.path / f"seed-{seed}") for seed in settings.seeds for row in rows
    ]
    return Plan(file.stem, settings, trials)


def _rows(settings: SweepSettings, file: Path, scale: float) -> Iterator[Trial]:
    """A trial for each variant, still without its seed."""
    # As with `train --task`, to name a task is to let its Python rewards run.
    open_task = cache(partial(load_task, run_code=bool(settings.task)))
    for entry, values in product(settings.recipes, product(*settings.grid.values())):
        point = dict(zip(settings.grid, values))
        words = [entry.name or Path(entry.recipe).stem, *_as_changes(point)]
        variant = ", ".join(words)
        chosen = _locate(entry.recipe, file), _as_changes(settings.set | entry.set | point), scale
        try:
            task = open_task(_locate(settings.task, file) if settings.task else load_recipe(*chosen).task)
            load_suite(settings.evaluation.suite, task)
            yield Trial(variant, task, load_recipe(*chosen, task), 0, Path(*map(_folder_name, words)))
        except UserError as error:
            raise UserError(f"{file}, in {variant}: {error}") from None


def _as_changes(values: dict) -> list[str]:
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]


def _folder_name(text: str) -> str:
    return re.sub(r"[^\w.=+-]+", "_", normalize("NFC", text).replace('"', "")).strip("._") or "_"


def _locate(name_or_path: str, file: Path) -> str | Path:
    """A path is relative to the sweep file, so that the sweep means the same from any folder."""
    path = Path(name_or_path).expanduser()
    return file.resolve().parent / path if path.suffix or "/" in name_or_path else name_or_path
