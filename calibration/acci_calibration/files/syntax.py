"""YAML, JSON, XML and INI calibration files, each parsed to dictionaries and lists of `Text`."""

import re
from typing import Any
from xml.parsers import expat

from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from acci_calibration.documents import DocumentError, check_extent, yaml_reader


class Text(str):
    """A key or a value that knows the line on which it starts."""

    line: int

    def __new__(cls, text: str, line: int) -> "Text":
        self = super().__new__(cls, text)
        self.line = line
        return self

    def words(self) -> list["Text"]:
        rows = enumerate(self.split("\n"), self.line)
        return [Text(word, line) for line, row in rows for word in row.split()]


def parse(text: str) -> Any:
    if text.lstrip().startswith("<"):
        return _parse_xml(text)
    if re.search(r"^[ \t]*\[image\]", text, re.MULTILINE):
        return _parse_ini(text)
    return _parse_yaml(text)


def _parse_yaml(text: str) -> Any:
    """Tags such as `!!opencv-matrix` are ignored."""
    # OpenCV's dialect has a directive of its own, and may leave out the space after a colon.
    text, is_opencv = re.subn(r"^%YAML[: ]1\.\d", "", text, flags=re.MULTILINE)
    if is_opencv:
        text = re.sub(r"(?<=[A-Za-z]):(?=[-\d\[])", ": ", text)
    text = text.expandtabs(4)
    with yaml_reader(text, "base") as yaml:
        # `ros2 topic echo` prints one document a message, and Ctrl-C may cut the last.
        return next(filter(None, map(_content, yaml.compose_all(text))), None)


def _content(node: Node) -> Any:
    if isinstance(node, MappingNode):
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            _add(mapping, Text(str(_content(key)), key.start_mark.line + 1), _content(value))
        return mapping
    if isinstance(node, SequenceNode):
        return [_content(item) for item in node.value]
    return Text(node.value, node.start_mark.line + 1)


def _parse_xml(text: str) -> Any:
    """With expat itself, since ElementTree keeps no lines and takes any depth."""
    body = text.lstrip()
    skipped, parser, count = text.count("\n", 0, len(text) - len(body)), expat.ParserCreate(), 0
    # Each open element's line, its children by tag, and its text.
    elements: list[tuple[int, dict[str, list[Any]], list[str]]] = [(0, {}, [])]

    def start(*_: object) -> None:
        nonlocal count
        count, line = count + 1, skipped + parser.CurrentLineNumber
        check_extent(count, len(elements), line)
        elements.append((line, {}, []))

    def end(tag: str) -> None:
        line, children, pieces = elements.pop()
        by_tag = {name: found[0] if len(found) == 1 else found for name, found in children.items()}
        # OpenCV's tag for the items of a list is <_>.
        content = children.get("_") or by_tag or Text("".join(pieces).strip(' "'), line)
        elements[-1][1].setdefault(Text(tag, line), []).append(content)

    def refuse_entity(*_: object) -> None:
        raise DocumentError(
            f"defines an XML entity at line {skipped + parser.CurrentLineNumber}. Write it out."
        )

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda piece: elements[-1][2].append(piece)
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        problem = expat.ErrorString(error.code)
        raise DocumentError(f"is not valid XML: {problem} (line {skipped + error.lineno}).") from None
    ((root,),) = elements[0][1].values()
    return root


def _parse_ini(text: str) -> dict[str, Any]:
    """The Videre format of ost.txt. Each camera's section follows an `[image]` section with its size."""
    cameras: dict[str, Any] = {}
    size: dict[str, Any] = {}
    section, values = size, list[Text]()
    for line, raw in enumerate(text.split("\n"), 1):
        check_extent(line, 1, line)
        row = re.sub(r"[#;].*", "", raw).strip()
        if row == "[image]":
            section = size = {}
        elif row.startswith("["):
            _add(cameras, Text(row.strip("[]"), line), section := dict(size))
        elif re.fullmatch(r"[A-Za-z][A-Za-z_ ]*", row):
            values = section[row] = []
        elif row:
            values.append(Text(row, line))
    return cameras


def _add(mapping: dict[str, Any], key: Text, value: Any) -> None:
    if key in mapping:
        raise DocumentError(f"has {key:.60} a second time, at line {key.line}. Keep one.")
    mapping[key] = value
