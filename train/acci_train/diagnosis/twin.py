"""The fitted simulator: a rig that looks and moves like the recorded robot, in whichever ways are chosen."""

from typing import Any

import cv2
import numpy as np

from acci_train.diagnosis.blunders import COVERED, ORIENTATIONS, RATE, SWAPPED, reorient
from acci_train.diagnosis.fit.paint import SHADING
from acci_train.diagnosis.noise import Noise
from acci_train.diagnosis.stage import Scene, Stage
from acci_train.rigs import Shifts
from acci_train.rigs.mujoco_rig import MujocoRig
from acci_train.tasks import Task
from acci_train.tasks.factors import CAMERA_FACTORS, CONTROL_FACTORS, MOTION

Conditions = dict[str, Any]
"""By factor. Most are numbers or colours. A camera factor is (value, turn), `backdrop` is a picture from 0
to 1, `view.covered` a mask with its picture, and `backdrop.motion` a film of masks with their pictures."""

# Not factors: they stay as fitted under any conditions.
LAMP, MEAN_SHADING, BINNING = "lamp", "mean shading", "binning"


def usual_conditions(task: Task) -> Conditions:
    """Those that the policy was trained around."""
    side = task.camera.width
    conditions: Conditions = {
        name: np.array(factor.usual) if factor.unit == "rgb" else factor.usual[0]
        for name, factor in task.factors.items()
    }
    if task.backdrop is None:
        backdrop = np.full((side, side, 3), conditions["backdrop"])
    else:
        backdrop = cv2.resize(task.backdrop, (side, side), interpolation=cv2.INTER_AREA) / 255
    cameras = {name: (conditions[name], 0) for name in CAMERA_FACTORS}
    blunders = dict.fromkeys([*ORIENTATIONS, SWAPPED, COVERED, MOTION])
    return conditions | cameras | blunders | {"backdrop": backdrop, RATE: task.settings.control_rate_hz}


class Twin(MujocoRig):
    """Its frames have the training camera's size."""

    def __init__(self, stage: Stage, conditions: Conditions, seed: int) -> None:
        task = stage.task
        shifts: Shifts = {name: (conditions[name],) for name in (*CONTROL_FACTORS, *task.parameters, RATE)}
        super().__init__(task, shifts, (task.camera.width, task.camera.height), task.camera.fovy_deg, seed)
        self._stage, self._conditions = stage, conditions
        self._noise = Noise(conditions["sensor.noise"], conditions[BINNING])
        self._orientation = next((name for name in ORIENTATIONS if conditions[name]), None)

        values, turns = np.transpose([conditions[name] for name in CAMERA_FACTORS])
        colors = self._lit(SHADING * np.array([conditions[part.color_factor] for part in task.parts]))
        backdrop = conditions["backdrop"]
        hidden, cover = conditions[COVERED] or (np.zeros(backdrop.shape[:2], bool), backdrop)
        self._backdrop = self._lit(np.where(hidden[..., None], cover, backdrop))
        self._scene = Scene(
            camera=np.r_[values, turns[:2]],
            colors=colors / conditions[MEAN_SHADING],
            backdrop=self._backdrop.copy(),
            hidden=hidden,
            blur=conditions["sensor.blur"],
            lamp=conditions[LAMP],
        )

    @property
    def has_blown_up(self) -> bool:
        """A wild fit may overtax the model's timestep, and that must not end the diagnosis."""
        return False

    def frame(self) -> np.ndarray:
        if film := self._conditions[MOTION]:
            moving, picture = film[round(self._seconds / self.task.period) % len(film)]
            self._scene.backdrop[:] = np.where(moving[..., None], self._lit(picture), self._backdrop)
        (picture,) = self._stage.pictures(self._scene, self.qpos[None])
        frame = (self._noise.add(picture.clip(0, 255), self._rng) + 0.5).clip(0, 255).astype(np.uint8)
        return reorient(frame[..., ::-1] if self._conditions[SWAPPED] else frame, self._orientation)

    def _lit(self, colors: np.ndarray) -> np.ndarray:
        return (255 * np.minimum(1, self._conditions["light"] * colors)).astype(np.float32)
