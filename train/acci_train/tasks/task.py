"""A task, loaded and checked."""

from pathlib import Path

import cv2
import mujoco
import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.settings import read_settings, suggest, write_settings
from acci_train.tasks.camera import read_camera
from acci_train.tasks.factors import list_factors
from acci_train.tasks.rewards import OffLimits, Outcome
from acci_train.tasks.robot import read_actions, read_joints, read_parts
from acci_train.tasks.settings import JointSettings, TaskSettings

BUILT_IN = Path(__file__).parent
TASK_YAML, BACKDROP_PNG = "task.yaml", "backdrop.png"


class Task:
    """Joint positions (`qpos`) are in the model's order, and actions in SI units, throughout."""

    def __init__(self, settings: TaskSettings, folder: Path) -> None:
        self.settings = settings
        self._model_path = folder / settings.model
        if not self._model_path.is_file():
            raise UserError(f"the model {self._model_path} does not exist.")
        self._model_text = self._model_path.read_bytes()
        try:
            self.model = mujoco.MjModel.from_xml_path(str(self._model_path))
        except ValueError as error:
            raise UserError(f"MuJoCo cannot load {self._model_path}: {error}") from None
        self.joints = read_joints(self.model)
        self.actions = read_actions(self.model, self.joints)
        self.parts = read_parts(self.model)
        geoms = [part.geom for part in self.parts]
        self.camera = read_camera(self.model, settings.camera, settings.image_size, geoms)
        colors = {part.color_factor: part.color for part in self.parts}
        self.factors = list_factors(colors, settings.factors, settings.measured)
        self.backdrop = (
            _read_picture(folder / settings.backdrop_picture) if settings.backdrop_picture else None
        )
        """uint8 RGB, where the task has a backdrop of its own."""
        self.limits = {joint.name: joint.limits for joint in self.joints if joint.limits}
        self._check_joint_names()

        self.period = 1 / settings.control_rate_hz
        self.gear = self.model.actuator_gear[:, 0].copy()
        self.action_low, self.action_high, self.safe_action = np.array(
            [(action.low, action.high, action.safe) for action in self.actions]
        ).T
        chosen = [settings.joints.get(joint.name, JointSettings()) for joint in self.joints]
        self._start, self._start_spread, self.typical_speed = np.array(
            [(joint.start, joint.start_spread, joint.typical_speed) for joint in chosen]
        ).T

    def draw_start(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return self._start + self._start_spread * rng.uniform(-1, 1, (count, len(self.joints)))

    def draw_anywhere(self, rng: np.random.Generator, count: int) -> np.ndarray:
        low, high = np.array([joint.travel for joint in self.joints]).T
        return rng.uniform(low, high, (count, len(self.joints)))

    def to_si(self, scaled: np.ndarray) -> np.ndarray:
        """Actions from [-1, 1], where the learner keeps them."""
        return self.action_low + (scaled + 1) / 2 * (self.action_high - self.action_low)

    def to_scaled(self, action: np.ndarray) -> np.ndarray:
        return 2 * (action - self.action_low) / (self.action_high - self.action_low) - 1

    def joint_forces(self, action: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> np.ndarray:
        """What motors of nominal strength put on the joints (..., joints), for actions (..., actions)."""
        return action @ np.eye(len(self.joints))[self.model.actuator_trnid[:, 0]]

    def outcome(self, qpos: np.ndarray, action_change: np.ndarray) -> Outcome:
        position = {joint.name: qpos[..., index] for index, joint in enumerate(self.joints)}
        return Outcome(position, self.limits, action_change)

    def same_as(self, other: "Task") -> bool:
        ours, theirs = (task.settings.model_dump(exclude={"model"}) for task in (self, other))
        return ours == theirs and self._model_text == other._model_text

    def save(self, folder: Path) -> None:
        """Write a copy of the task that stands alone."""
        folder.mkdir(parents=True)
        name = self._model_path.name
        (folder / name).write_bytes(self._model_text)
        files = {"model": name}
        if self.backdrop is not None:
            files["backdrop_picture"] = BACKDROP_PNG
            (folder / BACKDROP_PNG).write_bytes(cv2.imencode(".png", self.backdrop[..., ::-1])[1].tobytes())
        write_settings(self.settings.model_copy(update=files), folder / TASK_YAML)
        try:
            mujoco.MjModel.from_xml_path(str(folder / name))
        except ValueError as error:
            raise UserError(
                f"{self._model_path} must be one file, with no includes or assets: {error}"
            ) from None

    def _check_joint_names(self) -> None:
        known = [joint.name for joint in self.joints]
        terms = [*self.settings.reward, *self.settings.shaping]
        for name in [*self.settings.joints, *(term.joint for term in terms if hasattr(term, "joint"))]:
            if name not in known:
                raise UserError(f"the model has no joint {name}. {suggest(name, known)}")
        for term in terms:
            if isinstance(term, OffLimits) and term.joint not in self.limits:
                raise UserError(f"off_limits names the joint {term.joint}, which has no range.")


def _read_picture(path: Path) -> np.ndarray:
    picture = cv2.imread(str(path), cv2.IMREAD_COLOR) if path.is_file() else None
    if picture is None:
        raise UserError(f"the backdrop {path} is missing, or is not a picture.")
    return np.ascontiguousarray(picture[..., ::-1])


def built_in_tasks() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(BUILT_IN.glob(f"*/{TASK_YAML}"))}


def load_task(name_or_file: str | Path) -> Task:
    """A built-in task by name, or a task's YAML file or folder."""
    built_in = built_in_tasks()
    path = built_in.get(str(name_or_file), Path(name_or_file).expanduser())
    if path.is_dir():
        path /= TASK_YAML
    if not path.is_file():
        raise UserError(f"{path} is neither a file nor a built-in task. {suggest(path.name, list(built_in))}")
    settings = read_settings(TaskSettings, path)
    try:
        return Task(settings, path.parent)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
