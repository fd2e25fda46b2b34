"""The safe action. A motor's is fixed. A position servo's is wherever the servo already is."""

import numpy as np

from acci_deploy.manifest import Manifest


class SafeAction:
    """A servo follows its measured position while it is driven, or else its last command, and then stays.

    It does not follow while it is held, since a joint that sags under its load would creep down.
    """

    def __init__(self, manifest: Manifest) -> None:
        actions, measured = manifest.actions, manifest.measured_joints
        self.is_servo = np.array([action.mode == "position" for action in actions])
        self._servos = {i: measured.index(actions[i].joint) for i in np.flatnonzero(self.is_servo).tolist()}
        self._pictured = {i: j for i in self._servos for j in manifest.joints if j.name == actions[i].joint}
        self._limits = [(action.low, action.high) for action in actions]
        self._unknown, self._measured = set(self._servos), set[int]()
        self.value = manifest.safe_action

    @property
    def known(self) -> bool:
        """False while a servo has been neither measured nor commanded. Nothing may be sent then."""
        return not self._unknown

    def measure(self, positions: np.ndarray, driving: bool) -> None:
        """`positions` are those of `manifest.measured_joints` now, with NaN for any that is not known."""
        self._measured = {index for index, joint in self._servos.items() if np.isfinite(positions[joint])}
        followed = self._measured if driving else self._measured & self._unknown
        self._set({index: positions[self._servos[index]] for index in followed})
        self._unknown -= followed

    def guess(self, latent: np.ndarray) -> None:
        """The picture's word is good enough to centre the cap and fill the history, but not to send."""
        self._set({i: float(joint.read(latent)) for i, joint in self._pictured.items() if i in self._unknown})

    def commanded(self, command: np.ndarray) -> None:
        self._set({index: command[index] for index in self._servos.keys() - self._measured})
        self._unknown.clear()

    def _set(self, positions: dict[int, float]) -> None:
        if positions:
            self.value = self.value.copy()  # Earlier steps keep theirs.
        for index, position in positions.items():
            low, high = self._limits[index]
            self.value[index] = min(max(position, low), high)
