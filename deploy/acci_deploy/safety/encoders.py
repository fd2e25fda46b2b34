"""The check that the joint encoders which the actor reads are reporting."""

import numpy as np

from acci_deploy.manifest import Manifest
from acci_deploy.safety.faults import Fault, Streak

_DISCOVERY_S = 2.0  # At the start, the first frames may well come before the first JointState.


class EncoderCheck:
    def __init__(self, manifest: Manifest) -> None:
        self._names = manifest.encoders
        self._silent = Streak(round(_DISCOVERY_S * manifest.control_rate_hz))
        self._heard = False

    @property
    def doubtful(self) -> bool:
        return bool(self._silent.length)

    def check(self, positions: np.ndarray) -> Fault | None:
        """`positions` start with the encoders', and hold NaN for any that is stale or missing."""
        missing = [name for name, position in zip(self._names, positions) if not np.isfinite(position)]
        self._heard |= not missing
        if self._silent.reached(bool(missing)) or (missing and self._heard):
            return Fault("encoders", f"no fresh position of {', '.join(missing)} came. Check joint_states.")
        return None
