"""Results gathered over seeds: a row for each variant, with confidence intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy import stats

from acci_train.sweep.plan import Plan, Trial
from acci_train.sweep.result import Result

CONFIDENCE = 0.95
# A figure's heading and its decimals.
COLUMNS = {
    "mujoco": ("MuJoCo", 1),
    "pybullet": ("PyBullet", 1),
    "mig": ("MIG", 2),
    "disentanglement": ("DCI D", 2),
    "completeness": ("DCI C", 2),
    "informativeness": ("DCI I", 2),
}


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float | None
    """Half the width of Student's interval. One seed has none."""

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate":
        if len(values) == 1:
            return cls(values[0], None)
        return cls(
            fmean(values), float(stats.t.ppf((1 + CONFIDENCE) / 2, len(values) - 1) * stats.sem(values))
        )

    def text(self, decimals: int) -> str:
        return f"{self.mean:.{decimals}f}" + ("" if self.margin is None else f" ± {self.margin:.{decimals}f}")


@dataclass(frozen=True)
class Row:
    variant: str
    planned: int
    runs: dict[int, Result]
    """The finished ones, by seed."""
    task: str
    solved_return: float

    @property
    def solved(self) -> int:
        return sum(run.figures["mujoco"] >= self.solved_return for run in self.runs.values())

    @property
    def figures(self) -> dict[str, Estimate]:
        return _estimates([run.figures for run in self.runs.values()])

    @property
    def shifts(self) -> dict[str, Estimate]:
        return _estimates(
            [{name: fmean(returns) for name, returns in run.shifts.items()} for run in self.runs.values()]
        )


def gather(plan: Plan, results: list[tuple[Trial, Result]]) -> list[Row]:
    rows = []
    for variant, task in {trial.variant: trial.task.settings for trial in plan.trials}.items():
        runs = {trial.seed: result for trial, result in results if trial.variant == variant}
        rows.append(Row(variant, len(plan.settings.seeds), runs, task.name, task.solved_return))
    return rows


def cells(rows: list[Row]) -> list[list[str]]:
    """The headings, then each row, as text."""
    table = [["Recipe", "Seeds", "Solved", *(heading for heading, _ in COLUMNS.values())]]
    for row in rows:
        figures = row.figures
        seeds = str(row.planned) if len(row.runs) == row.planned else f"{len(row.runs)} of {row.planned}"
        texts = [
            figures[name].text(places) if name in figures else "-" for name, (_, places) in COLUMNS.items()
        ]
        table.append([row.variant, seeds, str(row.solved), *texts])
    return table


def caveat(rows: list[Row]) -> str | None:
    """Keeps an unconverged run from being read as its method's result."""
    if not (short := [row.variant for row in rows if row.solved < len(row.runs)]):
        return None
    return (
        f"Not every seed solved the task in: {'; '.join(short)}. "
        "Such a row shows what this much training gave, not what its method can reach."
    )


def _estimates(runs: list[dict[str, float]]) -> dict[str, Estimate]:
    return {name: Estimate.of([run[name] for run in runs]) for name in (runs[0] if runs else ())}
