"""From a recording to its diagnosis, with all that was learnt on the way."""

from contextlib import closing
from dataclasses import dataclass
from itertools import count
from math import inf

from acci_deploy import Policy
from acci_deploy.bundle import TASK_FILE
from acci_deploy.errors import UserError
from acci_deploy.progress import progress_bar
from acci_train.diagnosis import wording
from acci_train.diagnosis.findings import Diagnosis, Finding, Returns, Verdict, rank, recorded_return
from acci_train.diagnosis.fit.robot import Fit, fit_robot
from acci_train.diagnosis.footage import Footage, Source, read_footage
from acci_train.diagnosis.measurements import Survey
from acci_train.diagnosis.pricing import RESOLUTION, Pricing
from acci_train.diagnosis.stage import Stage
from acci_train.tasks import Task, load_task

MATERIAL_SHARE = 0.15
EPISODES_READ = 2
AT_WORST = "The robot did worse than its fit, so each factor is priced at the harmful end of its uncertainty."


@dataclass(frozen=True)
class Examination:
    task: Task
    policy: Policy
    footage: Footage
    fit: Fit
    survey: Survey
    diagnosis: Diagnosis


def examine(source: Source, policy: Policy, material_share: float = MATERIAL_SHARE) -> Examination:
    """A factor has failed if it costs `material_share` of the return."""
    if not 0 < material_share < inf:
        raise UserError(
            f"--threshold must be a share above 0, such as {MATERIAL_SHARE}, not {material_share:g}."
        )
    task = load_task(policy.bundle.folder / TASK_FILE)
    with progress_bar("Fitting the simulator", 0):
        footage = read_footage(source, policy, EPISODES_READ * task.settings.episode_steps * task.period)
        fit = fit_robot(footage, task, policy)
    survey = Survey(task, policy.manifest, footage, fit)
    if fit.is_found:
        episodes = count(1)
        with closing(twin_stage(task)) as stage, progress_bar("Pricing the factors", 0) as advance_to:
            pricing = Pricing(policy, stage, survey, material_share, lambda: advance_to(next(episodes)))
            recorded = recorded_return(task, footage, fit)
            verdict, findings, returns, notes = _judge(survey, pricing, recorded, fit.movement.is_tracked)
    else:
        verdict, returns, notes = "unexplained", None, []
        findings = rank(survey.measurements.values(), {}, inf, 0)

    diagnosis = Diagnosis(
        verdict,
        wording.headline(verdict, findings, returns),
        wording.advice(verdict, findings, returns),
        findings,
        returns,
        round(fit.picture.match, 3),
        (round(float(footage.seconds[0]), 3), round(float(footage.seconds[-1]), 3)),
        [*footage.notes, *notes],
    )
    return Examination(task, policy, footage, fit, survey, diagnosis)


def _judge(
    survey: Survey, pricing: Pricing, recorded: float | None, is_tracked: bool
) -> tuple[Verdict, list[Finding], Returns | None, list[str]]:
    """Weighs what the simulator says against what the recorded robot did."""
    returns, material = Returns(pricing.usual_return, pricing.fitted_return, recorded), pricing.material
    fitted_loss = returns.usual - returns.fitted
    if recorded is None:
        # A joint that the fit can hardly see is likely lost on the policy too.
        is_worse = not is_tracked and fitted_loss < material
    else:
        loss = returns.usual - recorded
        is_worse = loss >= material and fitted_loss < max(1.3 * material, loss / 2)
    if is_worse:
        pricing.look_harder()
    prices = pricing.prices()

    # No factor cost a robot that did well more than that robot lost, and nor did one priced at its worst.
    lost = returns.usual - (pricing.fitted_return if recorded is None else recorded)
    is_capped = lost < 0.8 * material or (is_worse and recorded is not None)
    most_lost = lost * (lost > RESOLUTION * abs(returns.usual)) if is_capped else inf
    findings = rank(survey.measurements.values(), prices, material, most_lost)

    verdict: Verdict = "unexplained"
    if any(finding.failed for finding in findings):
        verdict = "failed"
    elif lost < material:
        verdict = "sound" if is_tracked else "unexplained"
    elif pricing.fitted_return < returns.usual - min(material, lost / 2):
        verdict = "marginal"
    return verdict, findings, returns, [AT_WORST] * is_worse


def twin_stage(task: Task) -> Stage:
    return Stage(task, (task.camera.height, task.camera.width), 2)
