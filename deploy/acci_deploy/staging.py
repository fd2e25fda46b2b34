"""Outputs that appear whole or not at all."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from acci_deploy.errors import UserError


@contextmanager
def staged(folder: Path, names: Sequence[str], overwrite: bool) -> Iterator[Path]:
    """A scratch folder in which to write `names`. They move to `folder` if the block succeeds."""
    nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not nearest.is_dir():
        raise UserError(f"{nearest} is a file, and the output needs a folder there. Choose another --out.")
    taken = [folder / name for name in names if (folder / name).exists()]
    if taken and not overwrite:
        raise UserError(f"{taken[0]} exists. Choose another --out, or replace it with --overwrite.")
    with TemporaryDirectory(prefix=".robot-acci-", dir=nearest) as scratch:
        yield Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            source, target = Path(scratch, name), folder / name
            if source.is_dir() and target in taken:
                shutil.rmtree(target) if target.is_dir() else target.unlink()
            source.replace(target)
