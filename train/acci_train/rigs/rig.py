"""What every rig shares: the shifts, the camera's pose, and the path from a render to a camera frame."""

from abc import ABC, abstractmethod
from typing import TypeVar

import cv2
import numpy as np

from acci_train.rigs.passer_by import PasserBy
from acci_train.rigs.rooms import draw_room
from acci_train.rigs.shifts import Shifts, shiftable
from acci_train.tasks import Task
from acci_train.tasks.camera import move_camera
from acci_train.tasks.factors import CAMERA_FACTORS, CLUTTER, MOTION, MOTION_AREA
from acci_train.tasks.outcome import Outcome

RigT = TypeVar("RigT", bound="Rig")


class Rig(ABC):
    """Runs in continuous time. Whoever closes the loop applies `delay` and `camera_rate_hz`."""

    def __init__(self, task: Task, shifts: Shifts, size: tuple[int, int], fovy_deg: float, seed: int) -> None:
        self.task, self.size, self.fovy_deg = task, size, fovy_deg
        self._rng = np.random.default_rng(seed)
        values = {name: factor.nominal for name, factor in shiftable(task).items()} | shifts
        self._number = {name: value[0] for name, value in values.items()}
        self.delay = self._number["control.delay"] * task.period
        self.camera_rate_hz = self._number["camera.rate"]
        self.gain = self._number["motor.gain"]
        self.parameters = {name: shifts[name][0] for name in task.blueprint.parameters if name in shifts}
        self.model = task.blueprint.compile(self.parameters) if self.parameters else task.model
        self.colors = np.array([values[part.color_factor] for part in task.parts])

        offsets = np.array([[self._number[name] for name in CAMERA_FACTORS]], float)
        turns = np.array([[self._number["camera.pan"], self._number["camera.tilt"]]], float)
        # A rig's pan and tilt turn the camera where it stands.
        offsets[:, :2] += (task.camera.focus_distance + offsets[0, 2]) * np.tan(np.radians(turns))
        (self.camera_position,), (self.camera_rotation,) = move_camera(task.camera, offsets, turns)

        clutter = self._number[CLUTTER]
        backdrop = np.full((size[1], size[0], 3), 255 * np.array(values["backdrop"]), np.float32)
        if clutter:
            backdrop += clutter * (draw_room(self._rng, size) - backdrop)
        self.backdrop = backdrop.round().astype(np.uint8)
        """Before `light` is applied."""
        motion = self._number[MOTION]
        self._passer_by = PasserBy(MOTION_AREA * motion, size, seed) if motion else None
        self._seconds = 0.0
        self._open()
        self.reset()

    def reset(self, qpos: np.ndarray | None = None) -> None:
        """Put the robot at rest, by default where an episode starts."""
        qpos = self.task.draw_start(self._rng, 1)[0] if qpos is None else qpos
        self._place(qpos)
        self._action = self._last_action = self.task.resting_action(qpos)

    def apply(self, action: np.ndarray) -> None:
        """Hold an action, in SI units, until the next."""
        self._last_action = self._action
        self._action = np.clip(action, self.task.action_low, self.task.action_high)

    def advance(self, seconds: float) -> None:
        if seconds > 0:
            self._simulate(self._action, seconds)
            self._seconds += seconds

    @property
    def encoders(self) -> np.ndarray:
        """The positions that `Policy.step` takes beside a frame."""
        return self.qpos[self.task.encoder_joints]

    def outcome(self) -> Outcome:
        change = self.task.to_scaled(self._action) - self.task.to_scaled(self._last_action)
        parameters = {name: np.array(value) for name, value in self.parameters.items()}
        return self.task.outcome(self.qpos, change, self.qvel, self._action, parameters)

    def score(self) -> float:
        """The task's reward now, without shaping."""
        return float(self.task.reward(self.outcome()))

    def behind(self) -> tuple[np.ndarray, np.ndarray]:
        """The backdrop now, before `light` is applied, and which of its pixels move by themselves."""
        picture = self.backdrop.copy()
        if self._passer_by is None:
            return picture, np.zeros(picture.shape[:2], bool)
        return picture, self._passer_by.draw(picture, self._seconds)

    def frame(self) -> np.ndarray:
        """What the camera sees now: uint8 RGB (height, width, 3)."""
        robot, covered = self.render()
        frame = cv2.copyTo(robot, covered.astype(np.uint8), self.behind()[0])
        if (light := self._number["light"]) != 1:
            frame = cv2.convertScaleAbs(frame, alpha=light)
        zoom = np.tan(np.radians(self.task.camera.fovy_deg) / 2) / np.tan(np.radians(self.fovy_deg) / 2)
        pixels_per_training_pixel = zoom * self.size[1] / self.task.camera.height
        if blur := self._number["sensor.blur"]:
            frame = cv2.GaussianBlur(frame, (0, 0), blur * pixels_per_training_pixel)
        if noise := self._number["sensor.noise"]:
            deviation = noise * pixels_per_training_pixel / 2
            grain = self._rng.standard_normal(frame.shape, np.float32) * deviation
            frame = (frame + grain).round().clip(0, 255).astype(np.uint8)
        if quality := self._number["sensor.jpeg"]:
            _, jpeg = cv2.imencode(".jpg", frame[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, round(quality)])
            frame = np.ascontiguousarray(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))[..., ::-1])
        return frame

    @property
    def has_blown_up(self) -> bool:
        return not np.isfinite(self.qpos).all()

    def __enter__(self: RigT) -> RigT:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    @abstractmethod
    def qpos(self) -> np.ndarray:
        """The joint positions, in the order of `task.joints`."""

    @property
    @abstractmethod
    def qvel(self) -> np.ndarray: ...

    @abstractmethod
    def render(self) -> tuple[np.ndarray, np.ndarray]:
        """The bare robot as uint8 RGB, and which pixels it covers."""

    @abstractmethod
    def close(self) -> None:
        """Closing twice is harmless."""

    @abstractmethod
    def _open(self) -> None: ...

    @abstractmethod
    def _place(self, qpos: np.ndarray) -> None: ...

    @abstractmethod
    def _simulate(self, action: np.ndarray, seconds: float) -> None:
        """With every force of the drives multiplied by `gain`."""
