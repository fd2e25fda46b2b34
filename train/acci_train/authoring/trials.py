"""What a task's robot does under random actions, and how much of it the camera sees."""

from collections.abc import Iterator
from dataclasses import dataclass

import mujoco
import numpy as np

from acci_train.rigs import Rig, Shifts, open_rig
from acci_train.sim.canvas import Canvas
from acci_train.sim.part_codes import PartCodes
from acci_train.sim.physics import count_steps
from acci_train.sim.stability import has_blown_up
from acci_train.tasks import Task
from acci_train.tasks.drives import strengthen

# Pixels of the training frame are counted on a frame this many times as wide.
_FINE = 4
STEPS, ROLLOUTS = 50, 4
# Step errors above these make the physics inaccurate, and unstable.
INACCURATE, UNSTABLE = 0.05, 0.25


@dataclass(frozen=True)
class Rollout:
    qpos: np.ndarray
    """(steps, joints), after each step."""
    qvel: np.ndarray
    action: np.ndarray
    """(steps, actions), in SI units."""


def flail(rig: Rig, steps: int, seed: int) -> Iterator[np.ndarray]:
    """Drive a rig with random actions, each held for a few steps. Yields each after its step."""
    task, rng = rig.task, np.random.default_rng(seed)
    for step in range(steps):
        if not step or rng.random() < 0.3:
            action = task.to_si(rng.uniform(-1, 1, len(task.actions)))
        rig.apply(action)
        rig.advance(task.period)
        yield action


def roll_out(task: Task, steps: int, seed: int, shifts: Shifts | None = None) -> Rollout:
    with open_rig(task, "mujoco", shifts, seed=seed) as rig:
        rows = [(rig.qpos, rig.qvel, action) for action in flail(rig, steps, seed)]
    return Rollout(*map(np.array, zip(*rows)))


def sample_rollouts(task: Task) -> list[Rollout]:
    return [roll_out(task, STEPS, seed) for seed in range(ROLLOUTS)]


def step_errors(task: Task, rollouts: list[Rollout]) -> np.ndarray:
    """By how much of its travel each joint's steps change, at worst, with an eighth of the timestep.

    A step that blows up counts as infinite.
    """
    model = task.blueprint.compile({}, drawable=False)
    strengthen(model, 1)
    usual, data = count_steps(task.period, model.opt.timestep), mujoco.MjData(model)

    def end(qpos: np.ndarray, qvel: np.ndarray, action: np.ndarray, substeps: int) -> np.ndarray:
        mujoco.mj_resetData(model, data)
        data.qpos, data.qvel, data.ctrl = qpos, qvel, action / task.drives.gear
        model.opt.timestep = task.period / substeps
        mujoco.mj_step(model, data, substeps)
        return np.where(has_blown_up(data), np.nan, data.qpos)

    steps = [step for one in rollouts for step in zip(one.qpos, one.qvel, one.action[1:])]
    errors = np.abs([end(*step, usual) - end(*step, 8 * usual) for step in steps]).max(0)
    return np.where(np.isnan(errors), np.inf, errors) / [np.ptp(joint.travel) for joint in task.joints]


def label_parts(task: Task, poses: np.ndarray) -> np.ndarray:
    """Fine pictures (poses, side, side) of which part shows where: its index, or -1."""
    side, codes = _FINE * task.camera.width, PartCodes(len(task.parts))
    canvas = Canvas(task, (side, side), task.camera.fovy_deg, codes.colors)
    pictures = np.empty((len(poses), side, side, 3), np.uint8)
    for qpos, picture in zip(poses, pictures):
        canvas.pose(qpos, np.array(task.camera.position), np.array(task.camera.rotation))
        canvas.light.ambient, canvas.light.diffuse, canvas.light.specular = 1, 0, 0
        canvas.draw(picture)
    canvas.close()
    return codes.labels(pictures)


def pixels(mask: np.ndarray) -> np.ndarray:
    """How many pixels of the training frame each fine picture's mask covers."""
    return mask.sum((-2, -1)) / _FINE**2


def part_areas(task: Task) -> np.ndarray:
    """The pixels (poses, parts) that show each part, over poses from anywhere."""
    labels = label_parts(task, task.draw_anywhere(np.random.default_rng(0), 32))
    return np.stack([pixels(labels == index) for index in range(len(task.parts))], -1)
