"""Opening and sealing bundle folders."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from acci_calibration.documents import DocumentError, read_text
from acci_deploy.errors import UserError
from acci_deploy.manifest import FORMAT_VERSION, Manifest
from acci_deploy.settings import validate

MANIFEST = "manifest.json"
NETWORKS = ("encoder.onnx", "actor.onnx", "decoder.onnx")
TASK_FOLDER = "task"
TASK_FILE = f"{TASK_FOLDER}/task.yaml"
_CURE = "Copy the bundle again, or remake it with `robot-acci export RUN`."


@dataclass(frozen=True)
class Bundle:
    """A bundle folder whose files match its manifest."""

    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path | str) -> "Bundle":
        folder = Path(folder).expanduser()
        manifest = _read_manifest(folder)
        task = [TASK_FILE] if (folder / TASK_FILE).exists() else []
        for name in sorted({*NETWORKS, *task, *manifest.files}):
            path = folder / name
            _check_inside(folder, name)
            if not path.is_file():
                raise UserError(f"{path} is missing. {_CURE}")
            if _sha256(path) != manifest.files.get(name):
                raise UserError(f"{path} is damaged or edited: its hash is not the manifest's. {_CURE}")
        return cls(folder, manifest)


def seal(folder: Path, manifest: Manifest) -> None:
    """Write the manifest, with the hashes of the files now in `folder`."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
    files = {path.relative_to(folder).as_posix(): _sha256(path) for path in paths}
    text = manifest.model_copy(update={"files": files}).model_dump_json(indent=2)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def _check_inside(folder: Path, name: str) -> None:
    written_plainly = "\0" not in name and not Path(name).is_absolute() and ".." not in Path(name).parts
    if not written_plainly:
        raise UserError(f"{folder / MANIFEST} lists {name}, which lies outside the bundle.")
    # Links are judged from the manifest's real place: `colcon build --symlink-install` links every file.
    home = Path(os.path.realpath(folder / MANIFEST)).parent
    if not Path(os.path.realpath(folder / name)).is_relative_to(home):
        raise UserError(f"{folder / name} is a link that leads outside the bundle. Copy it with `cp -rL`.")


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        if (folder / "bundle" / MANIFEST).is_file():
            raise UserError(f"{folder} is a run. Its bundle is {folder / 'bundle'}.")
        raise UserError(f"{folder} is not a bundle: there is no {path}.")
    try:
        data = json.loads(read_text(path))
    except DocumentError as error:
        raise UserError(f"{path} {error}") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}. {_CURE}") from None
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise UserError(
            f"{folder} has bundle format {version}, and this robot-acci reads up to {FORMAT_VERSION}. "
            "Upgrade robot-acci."
        )
    return validate(Manifest, data, path)
