"""Outputs that appear whole or not at all, through a kill, a power cut or a full disk."""

import errno
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from acci_deploy import disk
from acci_deploy.errors import UserError

SCRATCH_PREFIX = ".robot-acci-"
_LOCK, _DRAFTS = "lock", "drafts"
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


@contextmanager
def staged(folder: Path, names: Sequence[str], overwrite: bool) -> Iterator[Path]:
    """A scratch folder in which to write `names`. They move to `folder` if the block succeeds.

    A new `folder` appears with all of them at once. In one that exists, they go in order, each in one step.
    """
    nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not nearest.is_dir():
        raise UserError(f"{nearest} is a file, and the output needs a folder there. Choose another --out.")
    _check_free(folder, names, overwrite)
    try:
        with _scratch_in(nearest) as drafts:
            yield drafts
            # Another command may have written there in the meantime.
            _check_free(folder, names, overwrite)
            _publish(drafts, folder, names)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise UserError(
            f"There is no room to write {folder / names[0] if len(names) == 1 else folder}: "
            f"{error.strerror}. What was there is unchanged. Free some space, and try again."
        ) from error


@contextmanager
def staged_path(path: Path, overwrite: bool) -> Iterator[Path]:
    """Where to write one file or folder, which becomes `path` if the block succeeds."""
    with staged(path.parent, [path.name], overwrite) as drafts:
        yield drafts / path.name


def _check_free(folder: Path, names: Sequence[str], overwrite: bool) -> None:
    for name in names:
        if os.path.lexists(folder / name) and not overwrite:
            raise UserError(f"{folder / name} exists. Choose another --out, or replace it with --overwrite.")


@contextmanager
def _scratch_in(parent: Path) -> Iterator[Path]:
    """Its lock tells a scratch folder in use from one that a killed command left, which is cleared away."""
    for drafts in list(parent.glob(f"{SCRATCH_PREFIX}*/{_DRAFTS}")):
        with suppress(OSError), drafts.with_name(_LOCK).open("ab") as file:
            if disk.lock(file):
                shutil.rmtree(drafts.parent)
    try:
        scratch = TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=parent, ignore_cleanup_errors=True)
    except OSError as error:
        if error.errno in NO_ROOM:
            raise
        raise UserError(f"Cannot write in {parent}: {error.strerror}. Choose another --out.") from None
    with scratch as name, Path(name, _LOCK).open("ab") as file:
        disk.lock(file)
        Path(name, _DRAFTS).mkdir()
        yield Path(name, _DRAFTS)


def _publish(drafts: Path, folder: Path, names: Sequence[str]) -> None:
    for name in names:
        if (folder / name).is_dir() and not (drafts / name).is_dir():
            raise UserError(f"{folder / name} is a folder, and the output is a file. Choose another --out.")
    # Some file systems report a full disk only now, while the old outputs still stand.
    for path in (*drafts.rglob("*"), drafts):
        disk.sync(path)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not folder.exists() and {path.name for path in drafts.iterdir()} == set(names):
        # It fails if another command has just made the folder.
        with suppress(OSError):
            drafts.rename(folder)
    if drafts.exists():
        folder.mkdir(exist_ok=True)
        for name in names:
            _replace(drafts / name, folder / name)
    # The outputs are in place, so a parent that may not be read is no reason to fail.
    with suppress(PermissionError):
        disk.sync(folder)
        disk.sync(folder.parent)


def _replace(draft: Path, target: Path) -> None:
    if not (draft.is_dir() and os.path.lexists(target)):
        draft.replace(target)
    elif not disk.exchange(draft, target):
        # A kill between these renames leaves the old folder in plain sight, where nothing clears it away.
        previous = target.rename(target.with_name(f"{target.name}.previous-{os.getpid()}"))
        try:
            draft.rename(target)
        finally:
            previous.rename(draft if target.exists() else target)
