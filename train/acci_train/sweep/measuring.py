"""Takes one run from wherever it stands to its result."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

from acci_deploy import Policy
from acci_deploy.bundle import TASK_FILE
from acci_train import hardware, training
from acci_train.evaluation.running import drive, open_case
from acci_train.evaluation.suites import Case, load_suite
from acci_train.explanation.curves import read_curves
from acci_train.explanation.disentanglement import measure_disentanglement
from acci_train.explanation.samples import draw_samples
from acci_train.run import Run
from acci_train.sweep.result import Result
from acci_train.sweep.settings import Evaluation, Resources
from acci_train.tasks import Task, load_task


def train_and_measure(folder: Path, evaluation: Evaluation, resources: Resources) -> None:
    # The sweep has checked that this task is the one that the user named, so its Python rewards may run.
    run = replace(Run.open(folder), task=load_task(folder / TASK_FILE, run_code=True))
    total = training.train(run, hardware.choose_device("cuda" if resources.gpus else "cpu"), resources.cpus)

    curves = read_curves(folder)
    frames, seconds = curves["time/frames"], curves["time/seconds"]
    curve = [(frames[step], seconds[step], value) for step, value in curves.get("return", {}).items()]
    figures = {"frames": max(frames.values()), "seconds": max(seconds.values())}
    shifts: dict[str, list[float]] = {}
    if run.recipe.sees_pixels:
        policy, task = Policy.load(run.bundle), run.task
        nominal = _returns(policy, task, "mujoco", {"nominal": lambda rng: {}}, evaluation.mujoco_episodes)
        figures["mujoco"] = fmean(nominal["nominal"])
        suite = load_suite(evaluation.suite, task)
        if shifts := _returns(policy, task, "pybullet", suite, evaluation.pybullet_episodes):
            figures["pybullet"] = fmean(value for returns in shifts.values() for value in returns)
        figures |= measure_disentanglement(draw_samples(policy, task, evaluation.frames)).scores
    else:
        figures["mujoco"] = total  # A recipe that reads the true state has no bundle to show frames to.
    Result(evaluation=evaluation, figures=figures, shifts=shifts, curve=curve).save(folder)


def _returns(
    policy: Policy, task: Task, simulator: str, cases: dict[str, Case], episodes: int
) -> dict[str, list[float]]:
    """Every run meets the same episodes, which are those that `eval` draws by default."""
    returns: dict[str, list[float]] = {}
    for index in range(episodes):
        episode, turn = divmod(index, len(cases))
        name = list(cases)[turn]
        with open_case(task, simulator, cases[name], {}, 0, episode) as rig:
            returns.setdefault(name, []).append(drive(policy, rig).total)
    return returns
