"""Typed settings, read from and written to YAML."""

from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.constructor import ConstructorError, SafeConstructor
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from acci_calibration.documents import DocumentError, read_text, yaml_reader
from acci_deploy.errors import UserError

_FAULTS_SHOWN = 20


class Settings(BaseModel):
    """Frozen, finite and strict about keys. A field's docstring is its description."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


SettingsT = TypeVar("SettingsT", bound=Settings)


def parse_yaml(source: Path | str, origin: object) -> Any:
    """The data in a YAML 1.2 file or string. `origin` names it in errors."""
    try:
        text = read_text(source) if isinstance(source, Path) else source
        with yaml_reader(text, "safe") as yaml:
            yaml.Constructor = _Constructor
            return yaml.load(text)
    except DocumentError as error:
        raise UserError(f"{origin} {error}") from None


def validate(kind: type[SettingsT], data: Any, origin: object) -> SettingsT:
    """Build `kind` from parsed data, or list the wrong keys, with their lines if `origin` is a path."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        faults, root = error.errors(), _outline(origin)
    lines = [_describe(kind, fault) + _line(root, fault["loc"]) for fault in faults[:_FAULTS_SHOWN]]
    lines += [f"and {len(faults) - _FAULTS_SHOWN} more"] * (len(faults) > _FAULTS_SHOWN)
    raise UserError("\n  ".join([f"{origin} is not valid:", *lines]))


def read_settings(kind: type[SettingsT], path: Path) -> SettingsT:
    return validate(kind, parse_yaml(path, path), path)


def write_settings(settings: Settings, path: Path) -> None:
    YAML().dump(settings.model_dump(mode="json"), path)


def suggest(name: str, known: list[str]) -> str:
    """A sentence that follows an unknown name."""
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."


class _Constructor(SafeConstructor):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, OverflowError) as error:
            # Such as the date 2027-13-01, for which ruamel gives no line.
            raise ConstructorError(problem=str(error), problem_mark=node.start_mark) from None

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_mapping(node, deep)
        except TypeError:
            raise ConstructorError(problem="a key must be a name", problem_mark=node.start_mark) from None


def _outline(origin: object) -> Node | None:
    if isinstance(origin, Path):
        with suppress(DocumentError, OSError), yaml_reader(text := read_text(origin), "safe") as yaml:
            return yaml.compose(text)
    return None


def _line(node: Node | None, location: tuple[Any, ...]) -> str:
    """Where the file has that key, or the nearest one around it."""
    line = ""
    for part in location:
        entries = {}
        if isinstance(node, MappingNode):
            entries = {str(key.value): (key, value) for key, value in node.value}
        elif isinstance(node, SequenceNode):
            entries = {str(index): (item, item) for index, item in enumerate(node.value)}
        # pydantic also puts the members of a union into a location.
        if str(part) in entries:
            start, node = entries[str(part)]
            line = f" (line {start.start_mark.line + 1})"
    return line


def _describe(kind: type[Settings], fault: Any) -> str:
    key = ".".join(map(str, fault["loc"])) or "the top level"
    if fault["type"] == "missing":
        return f"{key}: missing"
    if fault["type"] == "extra_forbidden":
        return f"{key}: unknown key. {_suggest_key(kind, fault['loc'])}".rstrip()
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}"
    return f"{key}: {fault['msg']} (found {fault['input']!r:.60})"


def _suggest_key(kind: type[Settings], location: tuple[Any, ...]) -> str:
    for part in location[:-1]:
        # Other parts are places in a list, a dictionary or a union.
        if field := kind.model_fields.get(part):
            sections = _sections(field.annotation)
            if len(sections) != 1:
                return ""
            (kind,) = sections
    return suggest(str(location[-1]), list(kind.model_fields))


def _sections(annotation: Any) -> list[type[Settings]]:
    if hasattr(annotation, "model_fields"):
        return [annotation]
    return [section for member in get_args(annotation) for section in _sections(member)]
