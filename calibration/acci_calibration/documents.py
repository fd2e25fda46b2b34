"""Text and YAML within the limits, with faults that name the line. Settings are read through this too."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.reader import ReaderError

from acci_calibration.limits import MOST_LEVELS, MOST_TEXT_BYTES, MOST_VALUES

# A long string counts as several values, or its aliases could stand for gigabytes.
_CHARACTERS_A_VALUE = 100


class DocumentError(ValueError):
    """The message is a predicate, to follow the document's name."""


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 that PowerShell writes."""
    with path.open("rb") as file:
        content = file.read(MOST_TEXT_BYTES + 1)
    if len(content) > MOST_TEXT_BYTES:
        raise DocumentError(f"is larger than the limit of {MOST_TEXT_BYTES >> 20} MiB. Is it the right file?")
    try:
        return TextIOWrapper(BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DocumentError(f"is not UTF-8 text at line {line}. Save it as UTF-8.") from None


def check_extent(values: int, levels: int, line: int) -> None:
    """Refuse a document that has come to so many values, or to such a depth, by this line."""
    if levels > MOST_LEVELS:
        raise DocumentError(f"is nested deeper than the limit of {MOST_LEVELS} levels, at line {line}.")
    if values > MOST_VALUES:
        raise DocumentError(
            f"passes the limit of {MOST_VALUES:,} values at line {line}, with any aliases written out."
        )


@contextmanager
def yaml_reader(text: str, typ: str) -> Iterator[YAML]:
    """One of ruamel's readers for `text`. Its faults leave the block as `DocumentError`."""
    yaml = YAML(typ=typ, pure=True)
    yaml.Composer = _LimitedComposer
    try:
        yield yaml
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise DocumentError(f"is not valid YAML: line {line} holds a control character.") from None
    except MarkedYAMLError as error:
        parts = (error.context, error.context_mark), (error.problem, error.problem_mark)
        said = [f"{what} (line {mark.line + 1})" if mark else what for what, mark in parts if what]
        raise DocumentError(f"is not valid YAML: {', '.join(said):.400}.") from None
    except AssertionError as error:  # How ruamel refuses a %YAML version that it does not know.
        raise DocumentError(f"is not valid YAML: {error}.") from None


class _LimitedComposer(Composer):
    """Counts values and levels while it reads, so that it stops at the line that passes a limit."""

    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self._values = self._level = self._deepest = 0
        self._anchored: dict[str, tuple[int, int]] = {}
        """The values and the levels that each alias stands for."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        line = event.start_mark.line + 1
        if isinstance(event, AliasEvent):
            node = super().compose_node(parent, index)
            if event.anchor not in self._anchored:
                raise DocumentError(f"has an alias inside its own anchor, at line {line}.")
            self._count(*self._anchored[event.anchor], line)
            return node
        values_before, deepest_before, self._deepest = self._values, self._deepest, 0
        self._count(1 + len(getattr(event, "value", "")) // _CHARACTERS_A_VALUE, 1, line)
        self._anchored.pop(event.anchor, None)
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if event.anchor:
            self._anchored[event.anchor] = self._values - values_before, self._deepest - self._level
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _count(self, values: int, levels: int, line: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, self._level + levels)
        check_extent(self._values, self._deepest, line)
