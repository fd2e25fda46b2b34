"""Checks on what the encoder read from a frame."""

import numpy as np

from acci_deploy.manifest import Manifest
from acci_deploy.policy import Step
from acci_deploy.readings.doubt import excess_doubt
from acci_deploy.safety.faults import Fault, Streak

_FOREIGN_FRAMES = 6  # At the least: weaker signs take more.
_OUTSIDE_FRAMES = 3
_LINGER_S = 0.3


class SceneCheck:
    """Adds up doubt over frames, since clutter spoils a few in a row and a hand spoils them all."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._evidence = 0.0  # From 0, to 1 at which it trips.
        self.doubtful = False

    def check(self, step: Step) -> Fault | None:
        excess = min(float(excess_doubt(step.misfit, step.latent, self._manifest)), 1)
        self.doubtful = excess > 0
        self._evidence = min(max(self._evidence + excess / _FOREIGN_FRAMES, 0), 1)
        if self._evidence > 1 - 1e-9:
            return Fault("scene", "the robot is hidden, or this is not the trained scene.")
        return None


class LimitCheck:
    """An end stop keeps a joint from passing its limit, and the encoder reads it a little short there.

    So a joint may neither be read within the encoder's error of a limit, nor linger in a wider margin.
    """

    def __init__(self, manifest: Manifest, margin_share: float) -> None:
        lingering = max(_OUTSIDE_FRAMES, round(_LINGER_S * manifest.control_rate_hz))
        self._zones = []
        # A servo stays within its own range, and may be sent to the end of it.
        servos = {action.joint for action in manifest.actions if action.mode == "position"}
        for joint in manifest.joints:
            if joint.limits and joint.name not in servos:
                low, high = joint.limits
                wide = margin_share * (high - low)
                narrow = min(wide, 2 * manifest.reference.slot_error[joint.slots[0]])
                for margin, frames in ((narrow, _OUTSIDE_FRAMES), (wide, lingering)):
                    self._zones.append((joint, low + margin, high - margin, Streak(frames)))

    @property
    def doubtful(self) -> bool:
        return any(outside.length for *_, outside in self._zones)

    def check(self, latent: np.ndarray) -> Fault | None:
        fault = None
        for joint, low, high, outside in self._zones:
            position = float(joint.read(latent))
            if outside.reached(not low < position < high):
                fault = Fault(
                    "limits",
                    f"{joint.name} reads {position:.3g} {joint.unit}, and must stay between {low:.3g} and "
                    f"{high:.3g}. Move it back.",
                )
        return fault
