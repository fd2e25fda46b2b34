"""Delay and motor gain, from the forces that the observed motion needed and those that were commanded."""

import copy
from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d, minimum_filter1d
from scipy.optimize import minimize_scalar

from acci_train.controllable.split.commands import mean_between
from acci_train.diagnosis.footage import Commands
from acci_train.tasks import Task

SAMPLES_AN_INTERVAL = 6
# Forces are averaged over this many frames: few for quick bounces, many for a weak motor in a noisy track.
SMOOTHINGS = (0.8, 1.5, 2.5)
LAGS_IN_STEPS = np.arange(-1, 12.01, 0.25)
LEAST_FRAMES = 6
# The commands must account for this share of the forces.
LEAST_EXPLAINED = 0.5


@dataclass(frozen=True)
class Estimate:
    value: float
    doubt: float

    @property
    def relative_doubt(self) -> float:
        return self.doubt / (abs(self.value) + 1e-9)


@dataclass(frozen=True)
class Response:
    gain: Estimate
    delay: Estimate
    """In control steps, from a frame's exposure to the force that answers it."""
    explained: float
    is_surely_negative: bool
    """Whether the gain is negative at every plausible delay, however little its size is known."""


class Motion:
    """A tracked path, and the joint forces that it needs by the model's inverse dynamics."""

    def __init__(self, task: Task, seconds: np.ndarray, poses: np.ndarray, sure: np.ndarray) -> None:
        """`sure` says which of the poses (frames, joints) the picture really shows."""
        self._task = task
        path = CubicSpline(seconds, unwrapped(task, poses))
        interval = float(np.median(np.diff(seconds)))
        self._times = times = np.arange(seconds[0], seconds[-1], interval / SAMPLES_AN_INTERVAL)
        self._qpos, self._qvel = path(times), path(times, 1)
        self._needed, self._gravity = _inverse_dynamics(task, self._qpos, self._qvel, path(times, 2))

        # An end stop adds a force of its own, and can be met between two frames.
        clear = sure.all(1) & (np.diff(seconds, prepend=seconds[0]) < 2.5 * interval)
        for joint, position, speed in zip(task.joints, poses.T, path(seconds, 1).T):
            if joint.limits:
                margin = 0.025 * np.ptp(joint.limits) + 0.5 * interval * np.abs(speed)
                clear &= (position > joint.limits[0] + margin) & (position < joint.limits[1] - margin)
        self._clear = np.interp(times, seconds, clear) > 0.99
        self._driven = np.isin(np.arange(len(task.joints)), task.model.actuator_trnid[:, 0])

    @property
    def is_usable(self) -> bool:
        return self._can_average(SMOOTHINGS[0])

    def obeys_gravity(self) -> bool:
        """False if the joints that nothing drives would sooner fit a world that is upside down."""
        smoothing = max(filter(self._can_average, SMOOTHINGS[:2]))
        upright, inverted = (
            np.abs(self._averaged(forces, smoothing)[:, ~self._driven]).sum()
            for forces in (self._needed, self._needed - 2 * self._gravity)
        )
        return bool(upright <= 1.3 * inverted)

    def response(self, commands: Commands) -> Response | None:
        """None if the commands were too small or too steady to show it."""
        found = [self._respond(commands, smoothing) for smoothing in filter(self._can_average, SMOOTHINGS)]
        return min(
            filter(None, found),
            key=lambda fit: (fit.explained < LEAST_EXPLAINED, fit.delay.doubt / 3 + fit.gain.relative_doubt),
            default=None,
        )

    def _respond(self, commands: Commands, smoothing: float) -> Response | None:
        task, drives = self._task, self._task.drives
        limits = np.array([task.action_low, task.action_high])
        scale = np.abs(drives.joint_forces(limits, self._qpos[0], self._qvel[0] * 0)).max(0)
        needed = (self._averaged(self._needed, smoothing)[:, self._driven] / scale[self._driven]).ravel()
        # Until the first command, the motor had the safe action.
        issued, held = (
            np.r_[commands.seconds[0], commands.seconds],
            np.r_[[task.safe_action], commands.values],
        )
        step = self._times[1] - self._times[0]

        def fit(lag_steps: float) -> tuple[float, float, np.ndarray]:
            """The typical error, the gain and the commanded forces, with little weight on outliers."""
            bounds = np.r_[self._times - step / 2, self._times[-1] + step / 2] - lag_steps * task.period
            action = mean_between(bounds, issued, held)
            forces = self._averaged(drives.joint_forces(action, self._qpos, self._qvel), smoothing)
            asked, weights = (forces[:, self._driven] / scale[self._driven]).ravel(), np.ones_like(needed)
            for _ in range(6):
                gain = (weights * asked) @ needed / ((weights * asked) @ asked + 1e-12)
                errors = np.abs(needed - gain * asked)
                weights = 1 / np.maximum(errors, np.median(errors) + 1e-9)
            return float(np.sqrt(errors).mean() ** 2) + 1e-9, float(gain), asked

        errors, gains = np.array([fit(lag)[:2] for lag in LAGS_IN_STEPS]).T
        near = LAGS_IN_STEPS[errors.argmin()]
        lag = minimize_scalar(
            lambda x: fit(x)[0], bounds=(near - 0.25, near + 0.25), options={"xatol": 0.02}
        ).x
        error, gain, asked = fit(lag)
        if np.abs(asked).max() < 0.02:
            return None
        # Neighbouring samples share their errors, so few are independent.
        independent = len(needed) / SAMPLES_AN_INTERVAL / (2.5 * smoothing)
        plausible = independent * np.log(errors / min(error, errors.min())) < 3
        lags, gains = np.r_[lag, LAGS_IN_STEPS[plausible]], np.r_[gain, gains[plausible]]
        spread = 3 * error / np.sqrt(np.square(asked).mean() * independent)
        left = np.minimum(np.abs(needed - gain * asked), np.abs(needed) + np.abs(needed).mean())
        strong = np.abs(asked) >= np.quantile(np.abs(asked), 0.75)
        return Response(
            Estimate(gain, float(spread + np.abs(gains - gain).max() + 0.04 * abs(gain))),
            Estimate(
                max(0.0, float(lag) + commands.latency_s / task.period),
                float(np.abs(lags - lag).max() + 0.15),
            ),
            float(1 - np.square(left[strong]).sum() / (np.square(needed[strong]).sum() + 1e-12)),
            bool(gains.max() + spread < 0),
        )

    def _can_average(self, smoothing: float) -> bool:
        return len(self._averaged(self._times, smoothing)) >= LEAST_FRAMES * SAMPLES_AN_INTERVAL * smoothing

    def _averaged(self, forces: np.ndarray, smoothing: float) -> np.ndarray:
        """Only where nothing within reach of the average is in doubt."""
        sigma = smoothing * SAMPLES_AN_INTERVAL
        usable = minimum_filter1d(
            self._clear, 2 * round(3 * sigma - 1.4 * SAMPLES_AN_INTERVAL) + 1, mode="constant"
        )
        return gaussian_filter1d(forces, sigma, axis=0)[usable]


def unwrapped(task: Task, poses: np.ndarray) -> np.ndarray:
    return np.where([joint.wraps for joint in task.joints], np.unwrap(poses, axis=0), poses)


def _inverse_dynamics(
    task: Task, qpos: np.ndarray, qvel: np.ndarray, qacc: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The joint forces that the motion needs, and those that hold each pose against gravity."""
    model = copy.copy(task.model)
    for constraint in (mujoco.mjtDisableBit.mjDSBL_LIMIT, mujoco.mjtDisableBit.mjDSBL_CONTACT):
        model.opt.disableflags |= int(constraint)
    data, forces = mujoco.MjData(model), np.zeros((2, *qpos.shape))
    for index, state in enumerate(zip(qpos, qvel, qacc)):
        data.qpos[:], data.qvel[:], data.qacc[:] = state
        mujoco.mj_inverse(model, data)
        forces[0, index] = data.qfrc_inverse
        data.qvel[:] = 0
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 0, forces[1, index])
    return forces[0], forces[1]
