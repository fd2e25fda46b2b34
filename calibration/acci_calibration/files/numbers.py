"""The numbers in a parsed value, however it nests them."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from acci_calibration.errors import CalibrationError
from acci_calibration.files.syntax import Text


def words(value: Any) -> list[Text]:
    if isinstance(value, dict):
        # Named numbers could be in any order, so their names are given, to be refused.
        return words(value.get("data", list(value)))
    if isinstance(value, list):
        return [word for item in value for word in words(item)]
    return value.words() if value else []


def at_line(value: Any) -> str:
    """For a message: where the value starts, if it has any content."""
    return next((f" (line {word.line})" for word in words(value)), "")


def numbers(value: Any, meaning: str, *counts: int) -> np.ndarray:
    """All of them, which must be finite, and as many as one of `counts` if any is given."""
    found = np.array([_number(word, meaning) for word in words(value)])
    if counts and found.size not in counts:
        raise CalibrationError(
            f"Its {meaning} must have {counts[0]} numbers, not {found.size}{at_line(value)}."
        )
    return found


def _number(word: Text, meaning: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(word)):
            return number
    raise CalibrationError(f"Its {meaning} must be numbers, not {word!r:.60} (line {word.line}).")
