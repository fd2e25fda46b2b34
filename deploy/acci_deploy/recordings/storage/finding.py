"""Which files make up a bag, and what each one is. Content decides: a `.bag` may well be a ROS 2 folder."""

import re
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard

from acci_deploy.errors import UserError
from acci_deploy.recordings.storage.base import BagFile
from acci_deploy.recordings.storage.mcap import McapFile
from acci_deploy.recordings.storage.ros1 import Ros1File
from acci_deploy.recordings.storage.sqlite import SqliteFile
from acci_deploy.settings import parse_yaml

METADATA = "metadata.yaml"
_READERS: dict[bytes, type[BagFile]] = {
    b"#ROSBAG": Ros1File,
    b"\x89MCAP": McapFile,
    b"SQLite format 3": SqliteFile,
}
_FILE_NAME = re.compile(r"(?P<stem>[^.].*?)(_(?P<part>\d+))?\.(bag|db3|mcap)(\.active|\.zstd?)?")


def is_bag(path: Path) -> bool:
    if path.is_dir() or path.name == METADATA:
        return True
    return _first_bytes(path).startswith((*_READERS, zstandard.FRAME_HEADER))


def find_files(path: Path, notes: list[str]) -> list[Path]:
    """A bag's files in order. A killed recorder writes no metadata.yaml, so it is not relied on."""
    if path.is_file() and path.name != METADATA:
        return [path]
    folder = path if path.is_dir() else path.parent
    parts: dict[tuple[int, str], Path] = {}
    for file in sorted(folder.iterdir()):
        if file.is_file() and (match := _FILE_NAME.fullmatch(file.name)):
            # The first wins, so that a file and its compressed copy count once.
            parts.setdefault((int(match["part"] or -1), match["stem"]), file)
    files = [parts[key] for key in sorted(parts)]
    if not files:
        raise UserError(f"{folder} is not a bag: it holds no .mcap, .db3 or .bag file.")

    listed = _listed_names(folder)
    if named := [file for file in files if _unpacked_name(file.name) in listed]:
        if missing := sorted(listed - {_unpacked_name(file.name) for file in named}):
            notes.append(f"{METADATA} lists {', '.join(missing)}, which the folder lacks.")
        return named
    # ROS 1 puts the time into each part's name.
    stems = {re.sub(r"[\d-]{19}$", "", stem) for _, stem in parts}
    if len(stems) > 1:
        raise UserError(f"{folder} holds several bags: {', '.join(f.name for f in files)}. Name one of them.")
    return files


def open_file(path: Path, cleanup: ExitStack) -> BagFile | None:
    """None for a file that is no kind of bag. A compressed file is unpacked until `cleanup` closes."""
    if _first_bytes(path).startswith(zstandard.FRAME_HEADER):
        unpacked = Path(cleanup.enter_context(TemporaryDirectory())) / _unpacked_name(path.name)
        _unpack(path, unpacked)
        path = unpacked
    start = _first_bytes(path)
    return next((reader(path) for magic, reader in _READERS.items() if start.startswith(magic)), None)


def _unpack(packed: Path, unpacked: Path) -> None:
    """What comes out before any damage is judged by the file's own reader."""
    try:
        with packed.open("rb") as source, unpacked.open("wb") as target, suppress(zstandard.ZstdError):
            zstandard.ZstdDecompressor().copy_stream(source, target)
    except OSError as error:
        raise UserError(
            f"{packed} cannot be unpacked into {unpacked.parent.parent}: {error.strerror}. "
            "Set TMPDIR to a folder with room for it."
        ) from None


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _unpacked_name(name: str) -> str:
    return re.sub(r"\.zstd?$", "", name)


def _listed_names(folder: Path) -> set[str]:
    try:
        information = parse_yaml(folder / METADATA, METADATA)["rosbag2_bagfile_information"]
        return {_unpacked_name(Path(name).name) for name in information["relative_file_paths"]}
    except (OSError, ValueError, KeyError, TypeError):
        return set()
