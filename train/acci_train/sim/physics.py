"""Many copies of a robot stepped together, each with its own motor strength, delay and camera timing."""

import copy
import math

import mujoco
import numpy as np
from mujoco import rollout

from acci_deploy.errors import UserError
from acci_train.sim.scenes import TIMING, Scenes
from acci_train.sim.stability import CURE
from acci_train.tasks import Task
from acci_train.tasks.drives import strengthen
from acci_train.tasks.outcome import Outcome

FREE_RUNNING_SHARE = 0.4
# Learning survives a rare blow-up: this many steps, and this share of them all.
BORNE_BLOW_UPS, BORNE_SHARE = 50, 0.05


def count_steps(seconds: float, timestep: float) -> int:
    """The fewest equal steps that fill `seconds` with none longer than `timestep`, rounding errors aside."""
    return math.ceil(seconds / timestep * (1 - 1e-6))


class Physics:
    """Keeps a short trail of each robot's past, because a delayed camera shows the past."""

    def __init__(self, task: Task, count: int) -> None:
        self._task = task
        self._substeps = count_steps(task.period, task.model.opt.timestep)
        self._nominal = task.blueprint.compile({}, drawable=False)
        self._models = [self._build({}, 1) for _ in range(count)]
        # A plain motor's gain can scale its control. Any other factor needs a model of its own.
        self._built_in = task.parameters + ([] if task.drives.plain else ["motor.gain"])
        self._built_with = np.full((count, len(self._built_in)), np.nan)
        self._data = mujoco.MjData(self._nominal)
        self._steps = self._blow_ups = 0
        joints = task.model.nq
        # Enough for the longest delay, a stale frame, and steps that come early.
        longest = task.factors["control.delay"].bounds(1)[1][0]
        length = self._substeps * math.ceil(2 * (longest + 1)) + 1
        state_size = mujoco.mj_stateSize(task.model, mujoco.mjtState.mjSTATE_FULLPHYSICS)
        self.trail = np.zeros((count, length, state_size))
        """MuJoCo's states, oldest first. Each starts with time, qpos and qvel."""
        self._qpos, self._qvel = np.s_[1 : 1 + joints], np.s_[1 + joints : 1 + 2 * joints]

    @property
    def qpos(self) -> np.ndarray:
        return self.trail[:, -1, self._qpos]

    @property
    def qvel(self) -> np.ndarray:
        return self.trail[:, -1, self._qvel]

    def reset(self, rows: np.ndarray, qpos: np.ndarray) -> None:
        self.trail[rows] = 0
        self.trail[rows, :, 0] = np.arange(1 - self.trail.shape[1], 1) * self._task.period
        self.trail[rows, :, self._qpos] = qpos[:, None]

    def step(self, action: np.ndarray, scenes: Scenes, step: np.ndarray) -> None:
        """Hold SI actions until each robot's control step number `step` begins."""
        now, _ = self._timing(scenes, step)
        if self._built_in:
            self._rebuild(np.hstack([scenes[name] for name in self._built_in]))
        for model, seconds in zip(self._models, now - self.trail[:, -1, 0]):
            model.opt.timestep = max(seconds, 1e-6) / self._substeps
        drives = self._task.drives
        scaled = scenes["motor.gain"] * action if drives.plain else action
        control = np.repeat((scaled / drives.gear)[:, None], self._substeps, 1)
        states, _ = rollout.rollout(self._models, self._data, self.trail[:, -1], control)
        self.trail = np.concatenate([self.trail[:, self._substeps :], states], 1)
        # A blow-up resets the clock too. An action that is not finite is the learner's fault to report.
        self._blow_ups += int(((states[:, -1, 0] < now - 1e-5) & np.isfinite(action).all(1)).sum())
        self._steps += len(action)
        if self._blow_ups > BORNE_BLOW_UPS + BORNE_SHARE * self._steps:
            raise UserError(f"The physics blew up in {self._blow_ups / self._steps:.0%} of its steps. {CURE}")

    def outcome(self, action: np.ndarray, change: np.ndarray) -> Outcome:
        """Where the last step ended, given its action and that action's change, both scaled."""
        task = self._task
        parameters = dict(zip(task.parameters, self._built_with.T))
        return task.outcome(self.qpos, change, self.qvel, task.to_si(action), parameters)

    def pictured(self, scenes: Scenes, step: np.ndarray) -> np.ndarray:
        """The joint positions in the frame that each controller holds at control step `step`."""
        _, taken = self._timing(scenes, step)
        times, rows = self.trail[..., 0], np.arange(len(self.trail))
        after = (times < taken[:, None]).sum(1).clip(1, times.shape[1] - 1)
        earlier, later = self.trail[rows, after - 1], self.trail[rows, after]
        share = ((taken - earlier[:, 0]) / (later[:, 0] - earlier[:, 0])).clip(0, 1)
        return (earlier + share[:, None] * (later - earlier))[:, self._qpos]

    def _rebuild(self, values: np.ndarray) -> None:
        for row in np.flatnonzero((values != self._built_with).any(1)):
            parameters = dict(zip(self._built_in, values[row].tolist()))
            gain = parameters.pop("motor.gain", 1)
            self._models[row] = self._build(parameters, gain)
        self._built_with = values

    def _build(self, parameters: dict[str, float], gain: float) -> mujoco.MjModel:
        blueprint = self._task.blueprint
        model = blueprint.compile(parameters, drawable=False) if parameters else copy.copy(self._nominal)
        strengthen(model, gain)
        return model

    def _timing(self, scenes: Scenes, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """When a control step begins, and when its frame was taken, in seconds.

        Some cameras run free, faster than the controller, so their frames miss its ticks. Half of those
        controllers act as a frame arrives; the others keep their own clock and take the newest frame.
        """
        kind, speed, phase = scenes[TIMING].T
        if self._task.factors["control.delay"].widest is None:
            kind = np.ones_like(kind)
        frames_per_step = 1.1 + speed**2
        newest = (np.floor(step * frames_per_step + phase) - phase) / frames_per_step
        frame = np.where(kind < FREE_RUNNING_SHARE, newest, step)
        now = np.where(kind < FREE_RUNNING_SHARE / 2, frame, step)
        return now * self._task.period, (frame - scenes["control.delay"][:, 0]) * self._task.period
