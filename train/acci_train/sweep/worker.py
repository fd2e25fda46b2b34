"""What a node does with a run: it works in the sweep's folder if it has that, and on a copy if not."""

import traceback
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from socket import gethostname
from tempfile import TemporaryDirectory

from acci_deploy.errors import UserError
from acci_deploy.staging import staged
from acci_train.sweep.result import RESULT_FILE
from acci_train.sweep.settings import Evaluation, Resources

LOCK_FILE, LOG_FILE = ".sweep", "log.txt"

Files = dict[str, bytes]
"""A run folder's contents, by relative path."""


@dataclass(frozen=True)
class Claim:
    """A sweep's folder, and the token by which a node tells it from one of its own at the same path."""

    folder: Path
    token: str

    def is_here(self) -> bool:
        try:
            return (self.folder / LOCK_FILE).read_text() == self.token
        except OSError:
            return False


@dataclass(frozen=True)
class Reply:
    error: str | None = None
    files: Files | None = None
    """The finished copy, from a node without the folder."""


def work(
    claim: Claim, path: Path, evaluation: Evaluation, resources: Resources, files: Files | None
) -> Reply | None:
    """None asks to be called again with the run's `files`. A checkpoint can be too big to send unasked."""
    if claim.is_here():
        return Reply(_attempt(claim.folder / path, evaluation, resources))
    if files is None:
        return None
    with TemporaryDirectory(prefix="robot-acci-") as scratch:
        unpack(files, Path(scratch))
        return Reply(_attempt(Path(scratch), evaluation, resources), pack(Path(scratch)))


def pack(folder: Path) -> Files:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def unpack(files: Files, folder: Path) -> None:
    # The result moves last, so that a run is whole before it counts as finished.
    names = sorted({Path(name).parts[0] for name in files}, key=lambda name: name == RESULT_FILE)
    with staged(folder, names, overwrite=True) as scratch:
        for name, content in files.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(content)


def _attempt(folder: Path, evaluation: Evaluation, resources: Resources) -> str | None:
    """Gives the error that stopped the run, if one did. The other runs go on."""
    with (
        (folder / LOG_FILE).open("a", buffering=1, encoding="utf-8") as log,
        redirect_stdout(log),
        redirect_stderr(log),
    ):
        print(f"Started on {gethostname()}.")
        try:
            from acci_train.sweep.measuring import train_and_measure

            train_and_measure(folder, evaluation, resources)
        except Exception as error:
            traceback.print_exc()
            return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
    return None
