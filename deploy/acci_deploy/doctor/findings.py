"""What a check finds, and how it is run."""

import multiprocessing
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Literal

from acci_deploy.cli import EXTRAS
from acci_deploy.errors import UserError

_REINSTALL = "Install robot-acci again, in a new virtual environment."


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "problem"]
    """A note is something that works, but is absent or could be better."""
    text: str
    cure: str = ""


def examine(target: str) -> list[Finding]:
    """Run the check `module:function` in a process of its own, which a broken driver or wheel may crash."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            return process.submit(_findings, target).result()
        except BrokenExecutor:
            return [Finding("problem", "A library crashed this check.", f"Check its driver. {_REINSTALL}")]


def _findings(target: str) -> list[Finding]:
    findings: list[Finding] = []
    try:
        findings.extend(resolve_name(target)())  # What came before a failure is kept.
    except Exception as error:
        findings.append(_explain(error))
    return findings


def _explain(error: Exception) -> Finding:
    if isinstance(error, UserError):
        fault, _, cure = str(error).rpartition("\n")
        return Finding("problem", fault or cure, fault and cure)
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    if extra := next((extra for extra, libraries in EXTRAS.items() if missing in libraries), None):
        cure = f'A robot does not need it. To {extra} here, run: pip install ".[{extra}]"'
        return Finding("note", f"{missing} is not installed.", cure)
    return Finding("problem", f"{type(error).__name__}: {error}", _REINSTALL)
