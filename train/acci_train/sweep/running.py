"""Runs what is left of a sweep, and keeps its report up to date."""

import sys
from pathlib import Path

from acci_deploy.errors import UserError
from acci_train.rigs import open_rig
from acci_train.sweep.cluster import check_fit, connected, run_trials
from acci_train.sweep.folder import check_runs, claimed, create_runs
from acci_train.sweep.plan import Plan, Trial
from acci_train.sweep.report import write_report
from acci_train.sweep.result import read_result
from acci_train.sweep.settings import Resources
from acci_train.sweep.table import Row


def unfinished(plan: Plan, folder: Path) -> list[Trial]:
    check_runs(plan, folder)
    return [trial for trial in plan.trials if not read_result(folder / trial.path, plan.settings.evaluation)]


def run_sweep(
    plan: Plan, folder: Path, resources: Resources, address: str | None, autoscale: bool
) -> tuple[list[Row], dict[str, str]]:
    """Gives the table, and the error of each run that failed."""
    failures: dict[str, str] = {}
    if plan.settings.evaluation.pybullet_episodes:
        _check_pybullet(plan)
    with claimed(folder) as claim:
        if left := unfinished(plan, folder):
            with connected(address) as nodes:
                if not (address and autoscale):
                    check_fit(resources, nodes)
                create_runs(plan, folder)
                _say(f"{len(left)} of {len(plan.trials)} runs to do. Watch: tensorboard --logdir {folder}")
                ended = run_trials(left, claim, plan.settings.evaluation, resources)
                for count, (trial, error) in enumerate(ended, 1):
                    if error:
                        failures[str(trial.path)] = error
                    _say(f"{count}/{len(left)} {trial.path} {f'failed: {error}' if error else 'finished.'}")
                    write_report(plan, folder, failures)
        else:
            _say(f"All {len(plan.trials)} runs had finished.")
        return write_report(plan, folder, failures), failures


def _check_pybullet(plan: Plan) -> None:
    """If PyBullet refuses a model, let it be before the training."""
    for task in {trial.task for trial in plan.trials if trial.recipe.sees_pixels}:
        try:
            open_rig(task, "pybullet").close()
        except UserError as error:
            raise UserError(f"{error} In a sweep, that is: evaluation: {{pybullet_episodes: 0}}") from None


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
