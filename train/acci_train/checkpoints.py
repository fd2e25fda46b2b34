"""The state of a trainer's parts, as a file of tensors and plain values. Loading one runs no code."""

import pickle
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from acci_deploy.errors import UserError

_CURE = "Restore it from a copy, or remove it to train the run again from its start."


def write_parts(parts: Mapping[str, Any], path: Path) -> None:
    _write({name: _pack(part.state_dict()) for name, part in parts.items()}, path)


def copy_parts(source: Path, names: Sequence[str], path: Path) -> None:
    _write(_read(source, names), path)


def load_parts(parts: Mapping[str, Any], path: Path) -> None:
    """Give each of `parts` the state that the file holds under its name."""
    states = _read(path, list(parts))
    for name, part in parts.items():
        try:
            part.load_state_dict(_unpack(states[name]))
        except (RuntimeError, LookupError, ValueError, TypeError, AttributeError) as error:
            raise UserError(
                f"The {name} in {path} does not fit the run's recipe and task. Undo any edit to them. "
                f"({error!s:.300})"
            ) from None


def _write(states: dict[str, Any], path: Path) -> None:
    with path.open("wb") as file:
        try:
            torch.save(states, file)
        except RuntimeError as error:
            # torch hides a failed write, such as to a full disk, behind its failure to end the file.
            if isinstance(error.__context__, OSError):
                raise error.__context__ from None
            raise


def _read(path: Path, names: Sequence[str]) -> dict[str, Any]:
    try:
        # torch writes checksums, but does not read them.
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile
        states = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError:
        raise UserError(f"{path} holds more than tensors and plain values, so it is not loaded.") from None
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
        raise UserError(f"{path} is damaged. {_CURE}") from None
    if missing := [name for name in names if not isinstance(states, dict) or name not in states]:
        raise UserError(f"{path} has no {missing[0]}, so it is not this run's checkpoint. {_CURE}")
    return {name: states[name] for name in names}


def _pack(state: Any) -> Any:
    if isinstance(state, dict):
        return {name: _pack(value) for name, value in state.items()}
    return {"numpy": torch.from_numpy(state)} if isinstance(state, np.ndarray) else state


def _unpack(state: Any) -> Any:
    if not isinstance(state, dict):
        return state
    if "numpy" in state:
        return state["numpy"].numpy().copy()
    return {name: _unpack(value) for name, value in state.items()}
