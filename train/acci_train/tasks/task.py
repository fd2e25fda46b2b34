"""A task, loaded and checked."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from acci_deploy.bundle import MANIFEST
from acci_deploy.errors import UserError
from acci_deploy.settings import read_settings, suggest
from acci_train.tasks.blueprint import Blueprint
from acci_train.tasks.camera import PLACED_CAMERA, read_camera
from acci_train.tasks.drives import Drives
from acci_train.tasks.factors import CAMERA_FACTORS, CONTROL_FACTORS, list_factors
from acci_train.tasks.files import TASK_YAML, TaskFiles, check_stands_alone
from acci_train.tasks.joints import Joint, read_joints
from acci_train.tasks.outcome import Outcome
from acci_train.tasks.parts import read_parts, visible_geoms
from acci_train.tasks.points import Points
from acci_train.tasks.poses import draw_poses, seen_lengths
from acci_train.tasks.rewards import Python, check_terms, total
from acci_train.tasks.settings import JointSettings, TaskSettings

BUILT_IN = Path(__file__).parent
# As a share of half a joint's travel: about one count of a 10-bit encoder.
ENCODER_NOISE = 0.002
# Of physics, in one control step.
MOST_SUBSTEPS = 10_000


class Task:
    """Joint positions (`qpos`) are in the model's order, and actions in SI units, throughout."""

    def __init__(self, files: TaskFiles) -> None:
        self.files, self.backdrop, self.reward_code = files, files.backdrop, files.reward_code
        self.settings = settings = files.settings
        self.period = 1 / settings.control_rate_hz
        ranges = {name: joint.range for name, joint in settings.joints.items() if joint.range}
        pose = None if isinstance(settings.camera, str) else settings.camera
        self.blueprint = Blueprint(files.model, ranges, pose)
        self.model, self.points = self.blueprint.model, Points(self.blueprint)
        if not self.model.opt.timestep >= self.period / MOST_SUBSTEPS:
            raise UserError(
                f"the model's timestep of {self.model.opt.timestep:g} s passes the limit of "
                f"{MOST_SUBSTEPS:,} physics steps a control step. Lengthen it, or raise control_rate_hz."
            )
        self._read_joints()
        self._read_drives()
        self._read_looks()
        self._read_factors()
        check_terms([*settings.reward, *settings.shaping], self.outcome(self.start, 0 * self.safe_action))

    def joint(self, name: str) -> Joint:
        known = [joint.name for joint in self.joints]
        _check_names("joint", [name], known)
        return self.joints[known.index(name)]

    def draw_start(self, rng: np.random.Generator, count: int) -> np.ndarray:
        spread = self._start_spread * rng.uniform(-1, 1, (count, len(self.joints)))
        return (self.start + spread).clip(*self._stops)

    def draw_anywhere(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return draw_poses(self.joints, rng, count)

    def to_si(self, scaled: np.ndarray) -> np.ndarray:
        """Actions from [-1, 1], where the learner keeps them."""
        return self.action_low + (scaled + 1) / 2 * (self.action_high - self.action_low)

    def to_scaled(self, action: np.ndarray) -> np.ndarray:
        return 2 * (action - self.action_low) / (self.action_high - self.action_low) - 1

    def resting_action(self, qpos: np.ndarray) -> np.ndarray:
        """The safe action, with position servos holding `qpos`."""
        return np.where(self.drives.stiffness, qpos[..., self.drives.joints], self.safe_action)

    def read_encoders(self, qpos: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """What the actor gets (n, encoder_width): scaled as state slots are, and noisy with `rng`."""
        columns = [self.joints[index].scaled(qpos[:, index]) for index in self.encoder_joints]
        readings = np.hstack([qpos[:, :0], *columns])
        return readings + rng.normal(0, ENCODER_NOISE, readings.shape) if rng and columns else readings

    def dynamics(self, scenes: Mapping[str, np.ndarray]) -> np.ndarray:
        """How each scene's robot departs from the nominal one (n, factors), in numbers of about 1 or less."""
        columns = [scenes[name] - self.factors[name].nominal for name in CONTROL_FACTORS]
        for factor in (self.factors[name] for name in self.parameters):
            if factor.widest:
                columns.append((scenes[factor.name] - factor.usual) / np.ptp(factor.widest))
        return np.hstack(columns)

    def outcome(
        self,
        qpos: np.ndarray,
        action_change: np.ndarray,
        qvel: np.ndarray | None = None,
        action: np.ndarray | None = None,
        parameters: Mapping[str, np.ndarray] | None = None,
    ) -> Outcome:
        """By default of the nominal robot at rest. `action_change` is scaled, and `action` is not."""
        qvel = np.zeros_like(qpos) if qvel is None else qvel
        action = self.resting_action(qpos) if action is None else action
        return Outcome(self, qpos, qvel, action, action_change, parameters or {})

    def reward(self, outcome: Outcome) -> np.ndarray:
        return total(self.settings.reward, outcome)

    def shaping(self, outcome: Outcome) -> np.ndarray:
        return total(self.settings.shaping, outcome)

    @property
    def can_score(self) -> bool:
        """False if the reward needs code that the user has not named."""
        needs_code = any(isinstance(term, Python) for term in self.settings.reward)
        return not needs_code or bool(self.reward_code and self.reward_code.may_run)

    def success(self, mean_reward: float) -> float:
        """A step's mean reward as a share of a solving policy's. Twice its cost is a half."""
        earned, solved = mean_reward * self.settings.episode_steps, self.settings.solved_return
        return float(earned / solved if solved > 0 else 1 if earned >= solved else solved / earned)

    def same_as(self, other: "Task") -> bool:
        return self.files.contents() == other.files.contents()

    def _read_joints(self) -> None:
        settings, model = self.settings, self.model
        self.joints = read_joints(model)
        names = [joint.name for joint in self.joints]
        _check_names("joint", [*settings.joints, *settings.encoders], names)
        self.encoders = list(dict.fromkeys(settings.encoders))
        self.encoder_joints = [names.index(name) for name in self.encoders]
        self.encoder_width = self.read_encoders(model.qpos0[None]).shape[1]
        self._stops = np.where(model.jnt_limited, model.jnt_range.T, [[-np.inf], [np.inf]])
        chosen = [settings.joints.get(name, JointSettings()) for name in names]
        self.start, self._start_spread, self.typical_speed = np.array(
            [
                (default if joint.start is None else joint.start, joint.start_spread, joint.typical_speed)
                for joint, default in zip(chosen, model.qpos0.clip(*self._stops))
            ]
        ).T
        for joint, start, low, high in zip(self.joints, self.start, *self._stops):
            if not low - 1e-3 <= start <= high + 1e-3:
                raise UserError(
                    f"{joint.name} cannot start at {start:g}: it runs from {low:g} to {high:g} {joint.unit}."
                )

    def _read_drives(self) -> None:
        self.drives = Drives(self.model)
        _check_names("actuator", list(self.settings.actions), self.drives.names)
        self.actions = self.drives.describe(self.joints, self.settings.actions, self.start)
        self.action_low, self.action_high, self.safe_action = np.array(
            [(action.low, action.high, action.safe) for action in self.actions]
        ).T

    def _read_looks(self) -> None:
        settings, model = self.settings, self.model
        _check_names("geom", settings.hidden, [model.geom(index).name for index in range(model.ngeom)])
        geoms = visible_geoms(model, settings.hidden)
        name = settings.camera if isinstance(settings.camera, str) else PLACED_CAMERA
        self.camera = read_camera(model, name, settings.image_size, geoms)
        self.camera_id = model.camera(name).id
        view = np.array(self.camera.rotation)[:, 2]
        self.parts = read_parts(model, geoms, seen_lengths(model, self.joints, view))

    def _read_factors(self) -> None:
        settings, colors = self.settings, {part.color_factor: part.color for part in self.parts}
        self.factors = list_factors(colors, settings.factors, settings.measured, self.blueprint.factor)
        self.parameters = [name for name in self.factors if name in self.blueprint.parameters]
        """The factors that are numbers of the model."""
        self.shape_parameters = [name for name in self.parameters if self.factors[name].visible]
        self.geometry_factors = (*CAMERA_FACTORS, *self.shape_parameters)
        """Those that move the parts in the picture."""
        self.unseen_factors = tuple(name for name, factor in self.factors.items() if not factor.visible)
        """Those that only motion shows."""


def _check_names(kind: str, names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise UserError(f"the model has no {kind} {name}. {suggest(name, known)}")


def built_in_tasks() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(BUILT_IN.glob(f"*/{TASK_YAML}"))}


def load_task(name_or_file: str | Path, run_code: bool = False) -> Task:
    """A built-in task by name, or a task's YAML file or folder.

    `run_code` says that the user named the task as their own. A bundle's is never taken for that.
    """
    built_in = built_in_tasks()
    path = built_in.get(str(name_or_file), Path(name_or_file).expanduser())
    if path.is_dir():
        path /= TASK_YAML
    if not path.is_file():
        raise UserError(f"{path} is neither a file nor a built-in task. {suggest(path.name, list(built_in))}")
    settings = read_settings(TaskSettings, path)
    in_bundle = (path.absolute().parent.parent / MANIFEST).exists()
    try:
        if in_bundle:
            check_stands_alone(settings)
        return Task(TaskFiles.read(settings, path.parent, run_code and not in_bundle))
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
