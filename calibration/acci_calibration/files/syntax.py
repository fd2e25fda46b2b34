"""YAML, JSON, XML and INI calibration files, each parsed to nested dictionaries."""

import re
from typing import Any
from xml.etree import ElementTree

from ruamel.yaml import YAML, YAMLError

from acci_calibration.errors import CalibrationError

_INI_SECTION = re.compile(r"^[ \t]*\[([^\]\n]*)\]", re.MULTILINE)
_INI_ENTRY = re.compile(r"([A-Za-z][A-Za-z_ ]*?)\s*\n((?:\s*[-+.\d]\S*)+)")


def parse(text: str) -> Any:
    if text.lstrip().startswith("<"):
        return _parse_xml(text)
    if "image" in _INI_SECTION.findall(text):
        return _parse_ini(text)
    return _parse_yaml(text)


def _parse_yaml(text: str) -> Any:
    """Every scalar stays a string, and tags such as `!!opencv-matrix` are ignored."""
    # OpenCV's dialect has a directive of its own, and may leave out the space after a colon.
    text, is_opencv = re.subn(r"^%YAML[: ]1\.\d", "", text, flags=re.MULTILINE)
    if is_opencv:
        text = re.sub(r"(?<=[A-Za-z]):(?=[-\d\[])", ": ", text)
    try:
        documents = list(YAML(typ="base", pure=True).load_all(text.expandtabs(4)))
    except YAMLError as error:
        raise CalibrationError(f"It is not valid YAML: {error}") from None
    # `ros2 topic echo` prints one document a message.
    return next(filter(None, documents), None)


def _parse_xml(text: str) -> Any:
    def content(element: ElementTree.Element) -> Any:
        return {child.tag: content(child) for child in element} or (element.text or "").strip().strip('"')

    try:
        return content(ElementTree.fromstring(text.strip()))
    except ElementTree.ParseError as error:
        raise CalibrationError(f"It is not valid XML: {error}.") from None


def _parse_ini(text: str) -> dict[str, Any]:
    """The Videre format of ost.txt. Each camera's section follows an `[image]` section with its size."""
    _, *parts = _INI_SECTION.split(re.sub(r"[#;].*", "", text))
    cameras, size = {}, {}
    for name, body in zip(parts[::2], parts[1::2]):
        entries = dict(_INI_ENTRY.findall(body))
        if name == "image":
            size = entries
        else:
            cameras[name] = size | entries
    return cameras
