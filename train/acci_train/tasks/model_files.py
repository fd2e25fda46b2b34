"""An MJCF model with its includes and assets, gathered so that it can be saved anywhere."""

import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco

from acci_deploy.errors import UserError

MOST_XML_BYTES, MOST_XML_LEVELS = 64 << 20, 200
_ASSET_FOLDER = "assets"
# The compiler setting that gives the folder of each kind of asset.
_FOLDER_KEYS = {"mesh": "meshdir", "hfield": "meshdir", "skin": "meshdir", "texture": "texturedir"}


@dataclass(frozen=True)
class ModelFiles:
    xml: bytes
    """One file without includes. It is the user's own, byte for byte, if that is UTF-8 and names no other."""
    assets: dict[str, bytes]
    """By the path that `xml` gives."""

    @classmethod
    def read(cls, path: Path) -> "ModelFiles":
        root = parse_xml(path)
        if root.tag != "mujoco":
            raise UserError(f"{path} is not MJCF. `robot-acci init` converts a URDF file.")
        before, assets = ElementTree.tostring(root), dict[str, bytes]()
        _gather(root, path, assets)
        after, own = ElementTree.tostring(root), path.read_bytes()
        is_utf8 = own.decode(errors="ignore").encode() == own
        return cls(own if is_utf8 and after == before else after, assets)

    def spec(self) -> mujoco.MjSpec:
        return mujoco.MjSpec.from_string(self.xml.decode(), assets=dict(self.assets))

    def write(self, path: Path) -> None:
        path.write_bytes(self.xml)
        for name, content in self.assets.items():
            (path.parent / name).parent.mkdir(exist_ok=True)
            (path.parent / name).write_bytes(content)


def parse_xml(path: Path) -> Element:
    if not path.is_file():
        raise UserError(f"the model {path} does not exist.")
    if path.stat().st_size > MOST_XML_BYTES:
        raise UserError(f"{path} is larger than the limit of {MOST_XML_BYTES >> 20} MiB for a model's XML.")
    # MuJoCo allows comments that XML does not, such as rows of dashes. Their line ends stay, for errors.
    text = re.sub(rb"(?s)<!--.*?-->", lambda comment: b"\n" * comment[0].count(b"\n"), path.read_bytes())
    try:
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:  # The others are for its encoding.
        raise UserError(f"MuJoCo cannot load {path}: {error}") from None
    level = [root]
    for _ in range(MOST_XML_LEVELS):
        level = [child for element in level for child in element]
    if level:
        raise UserError(f"{path} is nested deeper than the limit of {MOST_XML_LEVELS} levels.")
    return root


def portable_path(name: str) -> Path:
    """A path that may have been typed on Windows."""
    return Path(name.replace("\\", "/"))


def add_asset(assets: dict[str, bytes], source: Path) -> str:
    """Gives the path under which `assets` now holds the file."""
    content, name = source.read_bytes(), f"{_ASSET_FOLDER}/{source.name}"
    # MuJoCo, like some file systems, does not tell names apart by case.
    if any(taken.lower() == name.lower() for taken in assets) and assets.get(name) != content:
        name = f"{_ASSET_FOLDER}/{len(assets)}-{source.name}"
    assets[name] = content
    return name


def _gather(root: Element, path: Path, assets: dict[str, bytes]) -> None:
    """Inline the includes, and move every file that the model names into `assets`."""
    written_in: dict[Element, Path] = {}
    _inline(root, [path], written_in)
    folders: dict[str, str] = {}
    for compiler in root.iter("compiler"):
        for key in ("assetdir", "meshdir", "texturedir", "strippath"):
            if key in compiler.attrib:
                folders[key] = compiler.attrib.pop(key)
    for element, origin in written_in.items():
        if element.tag == "model":
            raise UserError(f"{origin} attaches another model. Save them as one with MuJoCo's `compile`.")
        if element.tag not in _FOLDER_KEYS:
            continue
        folder = folders.get(_FOLDER_KEYS[element.tag], folders.get("assetdir", ""))
        for key in [key for key, value in element.items() if key.startswith("file") and value]:
            name = portable_path(element.attrib[key])
            name = Path(name.name) if folders.get("strippath") == "true" else name
            source = _find(origin, [path.parent / folder / name, origin.parent / name])
            if key == "file":
                element.attrib.setdefault("name", name.stem)
            element.set(key, add_asset(assets, source))


def _inline(parent: Element, chain: list[Path], written_in: dict[Element, Path]) -> None:
    """`chain` runs from the main file to the one that holds `parent`."""
    children: list[Element] = []
    for child in parent:
        if child.tag == "include":
            name = portable_path(child.get("file", ""))
            source = _find(chain[-1], [chain[0].parent / name, chain[-1].parent / name])
            if any(source.samefile(path) for path in chain):
                raise UserError(f"{source} includes itself.")
            included = parse_xml(source)
            _inline(included, [*chain, source], written_in)
            children += included
        else:
            written_in[child] = chain[-1]
            _inline(child, chain, written_in)
            children.append(child)
    parent[:] = children


def _find(origin: Path, candidates: list[Path]) -> Path:
    for path in candidates:
        if path.is_file():
            return path
    raise UserError(f"{origin} needs {candidates[0]}, which does not exist.")
