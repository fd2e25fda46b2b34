"""The settings of a drafted task that follow from its model alone."""

from typing import Any

import mujoco
import numpy as np

from acci_deploy.errors import UserError
from acci_train.authoring.viewpoint import find_scenery, measure_robot, place_camera
from acci_train.tasks.blueprint import Blueprint
from acci_train.tasks.camera import read_camera
from acci_train.tasks.drives import Drives
from acci_train.tasks.joints import Joint, read_joints
from acci_train.tasks.model_files import ModelFiles
from acci_train.tasks.parts import visible_geoms

RATE_HZ, EPISODE_STEPS = 25, 150
# The share of its travel, at each end, that a joint is kept out of. The node's guard trips at about half.
MARGIN = 0.15


def guess_settings(files: ModelFiles, notes: list[str]) -> dict[str, Any]:
    ranges = _slide_ranges(Blueprint(files).model, notes)
    model = Blueprint(files, ranges).model
    joints, drives = read_joints(model), Drives(model)

    geoms = visible_geoms(model, [])
    scenery = find_scenery(model, joints, geoms)
    geoms = [geom for geom in geoms if geom not in scenery]
    if not (camera := _own_camera(model, geoms)):
        notes.append("The model has no fixed camera on the robot, so one is placed. Put the real one there.")

    starts, settings = model.key_qpos[0] if model.nkey else model.qpos0, {}
    for joint, start in zip(joints, starts):
        (low, high), is_target = joint.travel, not joint.limits and not joint.wraps
        if joint.limits:
            start = np.clip(start, low + MARGIN * (high - low), high - MARGIN * (high - low))
        start, spread = ((low + high) / 2, (high - low) / 2) if is_target else (start, (high - low) / 100)
        settings[joint.name] = {"start": round(start, 4), "start_spread": rounded(spread)}
        settings[joint.name]["range"] = ranges.get(joint.name)
    actions = {name: _limits(model, drives, name, joints, notes) for name in drives.names}
    reachable = {
        joint.name: np.clip(limits, *joint.travel) if mode == "position" else joint.travel
        for joint, mode, limits in zip(
            (joints[index] for index in drives.joints), drives.modes, actions.values()
        )
    }
    return {
        "camera": camera
        or place_camera(model, joints, geoms, np.array([one["start"] for one in settings.values()])),
        "hidden": [model.geom(geom).name for geom in scenery],
        "control_rate_hz": RATE_HZ,
        "episode_steps": EPISODE_STEPS,
        "solved_return": 0.6 * EPISODE_STEPS,
        "joints": settings,
        "actions": actions,
        "reward": [
            _reach(name, low, high, settings[name]["start"], 1 / len(reachable))
            for name, (low, high) in reachable.items()
        ],
    }


def _slide_ranges(model: mujoco.MjModel, notes: list[str]) -> dict[str, tuple[float, float]]:
    """For slides that are endless, or so long that a camera on all of them would lose the robot."""
    size, ranges = measure_robot(model, visible_geoms(model, [])), {}
    for joint in map(model.joint, np.flatnonzero(model.jnt_type == int(mujoco.mjtJoint.mjJNT_SLIDE))):
        low, high = joint.range if joint.limited[0] else (-np.inf, np.inf)
        if high - low > 12 * size:
            centre = np.clip(joint.qpos0[0], low + 1.5 * size, high - 1.5 * size)
            ranges[joint.name] = round(centre - 1.5 * size, 3), round(centre + 1.5 * size, 3)
            notes.append(f"The slide {joint.name} is too long for one picture, so `range` shortens it.")
    return ranges


def _own_camera(model: mujoco.MjModel, geoms: list[int]) -> str | None:
    for name in (model.camera(index).name for index in range(model.ncam)):
        try:
            read_camera(model, name, 64, geoms)
        except UserError:
            continue
        return name
    return None


def _limits(
    model: mujoco.MjModel, drives: Drives, name: str, joints: list[Joint], notes: list[str]
) -> tuple[float, float]:
    index = drives.names.index(name)
    dof = drives.joints[index]
    low, high = drives.limits(index, joints[dof])
    if np.isfinite([low, high]).all():
        return float(f"{low:.10g}"), float(f"{high:.10g}")
    notes.append(f"The actuator {name} had no limits, so `actions` holds a guess. Set the real ones.")
    is_speed = drives.modes[index] == "velocity"
    size = rounded(np.ptp(joints[dof].travel)) if is_speed else enough_force(model, dof, joints[dof])
    return -size, size


def enough_force(model: mujoco.MjModel, dof: int, joint: Joint) -> float:
    """To lift what a joint carries, and to cross its travel in about a second."""
    carried = model.body_subtreemass[model.dof_bodyid[dof]]
    lever = 1 if joint.unit == "m" else np.sqrt(model.dof_M0[dof] / carried)
    weight = carried * lever * np.linalg.norm(model.opt.gravity)
    return rounded(1.5 * weight + np.ptp(joint.travel) * (4 * model.dof_M0[dof] + model.dof_damping[dof]))


def _reach(joint: str, low: float, high: float, start: float, weight: float) -> dict[str, Any]:
    """A reward for moving a quarter of its reach towards the further end."""
    target = min(max(start, low), high) + (high - low) / 4 * (1 if start <= (low + high) / 2 else -1)
    numbers = {"target": round(target, 3), "within": rounded((high - low) / 6), "weight": rounded(weight)}
    return {"term": "joint_target", "joint": joint, **numbers}


def rounded(value: float) -> float:
    return float(f"{value:.2g}")
