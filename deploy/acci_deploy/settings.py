"""Typed settings, read from and written to YAML."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML, YAMLError

from acci_deploy.errors import UserError


class Settings(BaseModel):
    """Frozen, finite and strict about keys. A field's docstring is its description."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


SettingsT = TypeVar("SettingsT", bound=Settings)


def parse_yaml(source: Path | str, origin: object) -> Any:
    """The data in a YAML 1.2 file or string. `origin` names it in errors."""
    try:
        return YAML(typ="safe", pure=True).load(source)
    except YAMLError as error:
        raise UserError(f"{origin} is not valid YAML: {error}") from None


def validate(kind: type[SettingsT], data: Any, origin: object) -> SettingsT:
    """Build `kind` from parsed data, or list every key that is wrong."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        faults = "\n".join(f"  {_describe(kind, fault)}" for fault in error.errors())
        raise UserError(f"{origin} is not valid:\n{faults}") from None


def read_settings(kind: type[SettingsT], path: Path) -> SettingsT:
    return validate(kind, parse_yaml(path, path), path)


def write_settings(settings: Settings, path: Path) -> None:
    YAML().dump(settings.model_dump(mode="json"), path)


def suggest(name: str, known: list[str]) -> str:
    """A sentence that follows an unknown name."""
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."


def _describe(kind: type[Settings], fault: Any) -> str:
    key = ".".join(map(str, fault["loc"])) or "the top level"
    if fault["type"] == "missing":
        return f"{key}: missing"
    if fault["type"] == "extra_forbidden":
        return f"{key}: unknown key. {_suggest_key(kind, fault['loc'])}".rstrip()
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}"
    return f"{key}: {fault['msg']} (found {fault['input']!r:.60})"


def _suggest_key(section: Any, location: tuple[Any, ...]) -> str:
    for part in location[:-1]:
        section = section.model_fields[part].annotation
        if not hasattr(section, "model_fields"):
            return ""
    return suggest(str(location[-1]), list(section.model_fields))
