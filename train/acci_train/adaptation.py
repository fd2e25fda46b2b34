"""Fine-tunes a run's policy for one recorded robot, in a simulator fitted to the recording."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pydantic_core
import torch

from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_deploy.staging import staged_path
from acci_train import training
from acci_train.diagnosis import Diagnosis, Source, wording
from acci_train.diagnosis.blunders import COVERED, RATE
from acci_train.diagnosis.examination import Examination, examine, twin_stage
from acci_train.diagnosis.measurements import Measurement
from acci_train.diagnosis.twin import Twin
from acci_train.evaluation.running import drive
from acci_train.recipes import Recipe
from acci_train.run import Run, check_unused, is_run
from acci_train.tasks import Task
from acci_train.tasks.factors import CAMERA_FACTORS, CLUTTER, MOTION, Factor

SUMMARY = "adaptation.json"
# Of a fresh training's length, its learning rates, and each factor's range.
LENGTH_SHARE, RATE_SHARE, RANGE_SHARE = 0.3, 0.6, 0.4
EPISODES = 5


@dataclass(frozen=True)
class Adaptation:
    before: float
    """With `after`, mean returns in the fitted simulator. This one is the diagnosis's."""
    after: float
    solved: float
    diagnosis: Diagnosis


def adapt(
    source: Source,
    parent: Run,
    out: Path,
    device: torch.device,
    camera: Path | None = None,
    resume: bool = False,
) -> Adaptation:
    """Makes the run `out`, or with `resume` finishes it, and only reads `parent`."""
    if not (parent.bundle.is_dir() and parent.checkpoint.is_file()):
        raise UserError(
            f"{parent.folder} has no checkpoint or no bundle: only a finished pixel run can be adapted."
        )
    if not (is_begun := resume and is_run(out)):
        check_unused(out)
    examination = examine(source, Policy.load(parent.bundle, camera=camera))
    diagnosis, returns = examination.diagnosis, examination.diagnosis.returns
    if returns is None:
        raise UserError(f"{diagnosis.headline} There is nothing to adapt to. `diagnose` shows the pictures.")
    _refuse_blunders(diagnosis)

    task, recipe = _recentred(examination), _shortened(parent)
    run = Run.open(out) if is_begun else Run.create(out, task, recipe, parent.seed, parent)
    if not (run.task.same_as(task) and (run.recipe, run.seed) == (recipe, parent.seed)):
        raise UserError(f"{out} was not begun from this recording and run. Choose another --out.")
    training.train(run, device)

    after = _fitted_return(examination, Policy.load(run.bundle))
    adaptation = Adaptation(returns.fitted, after, task.settings.solved_return, diagnosis)
    with staged_path(out / SUMMARY, overwrite=True) as draft:
        draft.write_bytes(pydantic_core.to_json(adaptation, indent=2) + b"\n")
    return adaptation


def _refuse_blunders(diagnosis: Diagnosis) -> None:
    """Training cannot mend them."""
    for finding in diagnosis.factors:
        if wording.needs_rewiring(finding) and (finding.failed or finding.name not in (COVERED, RATE)):
            raise UserError(f"{wording.state(finding)}. {wording.cure(finding)} Then record again.")


def _recentred(examination: Examination) -> Task:
    task, survey = examination.task, examination.survey
    settings = task.settings
    ranges, measured = {CLUTTER: (0.0, 1.0), **settings.factors}, dict(settings.measured)
    share = 1 if settings.measured else RANGE_SHARE
    for name, found in survey.measurements.items():
        if name in task.factors and found.value is not None:
            measured[name] = tuple(np.atleast_1d(found.value).tolist())
            # A factor that gains a range gains a slot, for which the weights have no place.
            if found.unit != "rgb" and (name in ranges or not task.factors[name].visible or name == MOTION):
                ranges[name] = _range_around(found, task.factors[name], share)
    settings = settings.model_copy(update={"factors": ranges, "measured": measured})
    backdrop = (255 * survey.fitted["backdrop"].clip(0, 1)).round().astype(np.uint8)
    return Task(replace(task.files, settings=settings, backdrop=backdrop))


def _range_around(found: Measurement, factor: Factor, share: float) -> tuple[float, float]:
    reach = share * np.ptp(factor.widest or (0, 0)) / 2
    if factor.unit == "ratio":
        reach *= found.value / factor.usual[0]
    elif factor.name not in CAMERA_FACTORS:
        reach = max(reach, 0.1 * found.value)
    reach += found.uncertainty or 0
    low, high = np.clip([found.value - reach, found.value + reach], *factor.possible).round(4)
    return float(max(low, found.value / 4) if factor.unit == "ratio" else low), float(high)


def _shortened(parent: Run) -> Recipe:
    recipe = parent.recipe
    if parent.task.settings.measured:
        return recipe
    changes = {
        "schedule": recipe.schedule.scaled(LENGTH_SHARE),
        "vae": recipe.vae.model_copy(update={"learning_rate": RATE_SHARE * recipe.vae.learning_rate}),
        "sac": recipe.sac.model_copy(update={"guided_share": 0.0}),
        "randomization": recipe.randomization.model_copy(update={"start_width": 1.0}),
    }
    return recipe.model_copy(update=changes)


def _fitted_return(examination: Examination, policy: Policy) -> float:
    returns = []
    with closing(twin_stage(examination.task)) as stage:
        for seed in range(EPISODES):
            with Twin(stage, examination.survey.fitted, seed) as twin:
                returns.append(drive(policy, twin).total)
    return fmean(returns)
