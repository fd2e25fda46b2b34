"""Reads a recipe, and applies `--set` and `--scale` to it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from acci_deploy.errors import UserError
from acci_deploy.settings import parse_yaml, suggest, validate
from acci_train.recipes.settings import Recipe
from acci_train.tasks import Task

BUILT_IN = {path.stem: path for path in Path(__file__).parent.glob("*.yaml")}
MOST_SCALE = 10_000


def load_recipe(
    name_or_file: str | Path = "acci",
    changes: Sequence[str] = (),
    scale: float = 1.0,
    task: Task | None = None,
) -> Recipe:
    """`changes` are `section.key=value`, with the value in YAML. `scale` multiplies every stage.

    A `task` may ask for longer stages, and for another history for the estimator.
    """
    if not 0 < scale <= MOST_SCALE:
        raise UserError(f"--scale must be above 0 and at most {MOST_SCALE:,}, not {scale:g}.")
    data = _read(name_or_file).model_dump()
    if task:
        scale *= task.settings.training_scale
        if task.settings.history and data["sac"]["estimator_updates"]:
            data["observation"]["history"] = task.settings.history
    for change in changes:
        _apply(change, data)
    recipe = validate(Recipe, data, "--set")
    return recipe.model_copy(update={"schedule": recipe.schedule.scaled(scale)})


def _read(name_or_file: str | Path, folder: Path = Path(), readers: tuple[Path, ...] = ()) -> Recipe:
    """A file's settings, over those of the recipe that it names as its `base`."""
    path = BUILT_IN.get(str(name_or_file), folder / Path(name_or_file).expanduser())
    if not path.is_file():
        raise UserError(
            f"{path} is neither a file nor a built-in recipe. {suggest(path.name, sorted(BUILT_IN))}"
        )
    if path.resolve() in readers:
        raise UserError(f"{path} is its own base. Take `base` out of one of the files.")
    data = parse_yaml(path, path) or {}
    if isinstance(data, dict) and "base" in data:
        base = _read(str(data.pop("base")), path.parent, (*readers, path.resolve())).model_dump()
        sections = [key for key in data if isinstance(data[key], dict) and isinstance(base.get(key), dict)]
        data = base | data | {key: base[key] | data[key] for key in sections}
    return validate(Recipe, data, path)


def _apply(change: str, data: dict[str, Any]) -> None:
    key, equals, value = (piece.strip() for piece in change.partition("="))
    if not equals:
        raise UserError(f"--set takes KEY=VALUE, as in sac.discount=0.99, but found {change}.")
    known = [
        f"{section}.{name}" for section, names in data.items() if isinstance(names, dict) for name in names
    ]
    if key not in known:
        raise UserError(f"A recipe has no setting {key}. {suggest(key, known)}")
    section, name = key.split(".")
    data[section][name] = parse_yaml(value, f"The value of --set {key}")
