"""What a user may set of the guard. Its other thresholds come from the bundle."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from acci_deploy.errors import UserError
from acci_deploy.manifest import Manifest
from acci_deploy.settings import Settings


def _listed(value: Any) -> Any:
    if isinstance(value, bool):  # It would pass for 1 or 0.
        raise ValueError("it must be a number, or a list with one for each action")
    return [value] if np.isscalar(value) else value


OneOrEach = BeforeValidator(_listed)
_Cap = Annotated[float, Field(ge=0, allow_inf_nan=True)]
# ROS's timers count nanoseconds in 64 bits.
_Periods = Annotated[float, Field(gt=0, le=1e9)]


class GuardSettings(Settings):
    max_action: Annotated[tuple[_Cap, ...], OneOrEach] = (math.inf,)
    """A cap on how far a command may lie from the safe action, in SI units: one value, or one an action."""
    stall_periods: _Periods = 3.0
    """Control periods without a usable frame, or a fresh encoder position, before the guard trips."""
    late_periods: _Periods = 2.5
    """Control periods by which frames may come to arrive later than they did before the guard trips."""
    limit_margin: Annotated[float, Field(ge=0, lt=0.5)] = 0.08
    """The share of a joint's travel, at each end, in which it may not linger."""


def per_action(name: str, values: Any, manifest: Manifest) -> np.ndarray:
    """A setting that holds one value for all actions, or one for each."""
    if len(values) not in (1, len(manifest.actions)):
        actions = ", ".join(action.name for action in manifest.actions)
        raise UserError(f"{name} has {len(values)} values. Give one, or one for each action: {actions}.")
    return np.broadcast_to(np.array(values, float), len(manifest.actions))
