"""`init`: a task that trains as it stands, from a model alone."""

import json
import re
from pathlib import Path
from typing import Any

import jinja2
import mujoco
import numpy as np

from acci_deploy.errors import UserError
from acci_deploy.settings import validate
from acci_deploy.staging import staged
from acci_train.authoring.guesses import MARGIN, enough_force, guess_settings, rounded
from acci_train.authoring.trials import UNSTABLE, part_areas, sample_rollouts, step_errors
from acci_train.authoring.urdf import convert_urdf
from acci_train.sim.stability import quiet_physics
from acci_train.tasks import Task
from acci_train.tasks.blueprint import Blueprint
from acci_train.tasks.camera import scale_to_scene
from acci_train.tasks.files import TASK_YAML, TaskFiles
from acci_train.tasks.model_files import ModelFiles, parse_xml
from acci_train.tasks.settings import TaskSettings

MODEL_FOLDER, MODEL_FILE = "model", "model/robot.xml"


def draft_task(source: Path, folder: Path, overwrite: bool = False) -> list[str]:
    """Write `folder`/task.yaml and a copy of the model. Gives notes on whatever had to be guessed."""
    notes: list[str] = []
    if source.resolve().is_relative_to((folder / MODEL_FOLDER).resolve()):
        raise UserError(f"The copy of the model would replace {folder / MODEL_FOLDER}. Choose another --out.")
    with staged(folder, [TASK_YAML, MODEL_FOLDER], overwrite) as scratch, quiet_physics():
        root = parse_xml(source)
        files = convert_urdf(root, source, notes) if root.tag == "robot" else ModelFiles.read(source)
        files = _with_motors(files, notes)
        (scratch / MODEL_FOLDER).mkdir()
        files.write(scratch / MODEL_FILE)
        keys = {"name": re.sub(r"\W+", "-", source.stem), "model": MODEL_FILE, **guess_settings(files, notes)}

        def drafted() -> Task:
            return Task(TaskFiles(validate(TaskSettings, keys, f"The task drafted from {source}"), files))

        task = drafted()
        if unseen := _never_seen(task):
            keys["hidden"] += unseen
            notes.append(f"The camera hardly sees {', '.join(unseen)}, so `hidden` lists them.")
        if gentler := _gentler_limits(task):
            keys["actions"] |= gentler
            notes.append(f"Full force makes the physics unstable, so `actions` limits {', '.join(gentler)}.")
        (scratch / TASK_YAML).write_text(_render(drafted()), encoding="utf-8")
    return notes


def _with_motors(files: ModelFiles, notes: list[str]) -> ModelFiles:
    blueprint = Blueprint(files)
    if blueprint.model.nu or not blueprint.model.njnt:
        return files
    spec = blueprint.spec()
    for joint in spec.joints:
        spec.add_actuator(name=joint.name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    notes.append(f"The model had no actuator, so each joint got a motor. Remove any extra from {MODEL_FILE}.")
    return ModelFiles(spec.to_xml().encode(), files.assets)


def _never_seen(task: Task) -> list[str]:
    unseen = [part for part, area in zip(task.parts, part_areas(task).max(0)) if area < 1]
    if sum(part.moves for part in unseen) == sum(part.moves for part in task.parts):
        return []  # The camera is at fault, which `preview` will say.
    return [task.model.geom(geom).name for part in unseen for geom in part.geoms]


def _gentler_limits(task: Task) -> dict[str, tuple[float, float]]:
    """Many models allow efforts that no motor of their size gives."""
    if step_errors(task, sample_rollouts(task)).max() <= UNSTABLE:
        return {}
    limits = {}
    for action, dof in zip(task.actions, task.drives.joints):
        enough = enough_force(task.model, dof, task.joints[dof])
        if (
            action.mode == "effort"
            and action.low <= 0 <= action.high
            and max(-action.low, action.high) > enough
        ):
            limits[action.name] = max(action.low, -enough), min(action.high, enough)
    return limits


def _render(task: Task) -> str:
    speeds = np.sqrt(np.mean([rollout.qvel**2 for rollout in sample_rollouts(task)], (0, 1)))
    slowest = [np.ptp(joint.travel) / 4 for joint in task.joints]
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"yaml": _yaml, "rounded": rounded}
    return environment.from_string(Path(__file__).with_name("template.yaml").read_text("utf-8")).render(
        task=task,
        settings=task.settings,
        speeds=np.fmax(speeds, slowest),
        margin=MARGIN,
        camera_ranges=scale_to_scene(task.camera, (0.2, 0.2, 0.4, 7)),
        heaviest=task.model.body(1 + int(task.model.body_mass[1:].argmax())),
    )


def _yaml(value: Any) -> str:
    """On one line, with quotes only where they are needed."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    if not isinstance(value, str):
        return f"{value + 0:.10g}"
    is_word = re.fullmatch(r"[A-Za-z][\w.-]*", value) and value.lower() not in ("true", "false", "null")
    return value if is_word else json.dumps(value, ensure_ascii=False)
