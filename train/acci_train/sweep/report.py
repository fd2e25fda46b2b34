"""A sweep's report.html and summary.json."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from acci_deploy.replay.report.charts import Chart, line_chart
from acci_deploy.replay.report.page import render_page
from acci_deploy.staging import staged
from acci_train.sweep.plan import Plan
from acci_train.sweep.result import read_result
from acci_train.sweep.table import COLUMNS, Row, caveat, cells, gather

REPORT_FILE, SUMMARY_FILE = "report.html", "summary.json"
CURVE_POINTS, LINES_A_CHART = 100, 10


def write_report(plan: Plan, folder: Path, failures: dict[str, str]) -> list[Row]:
    """Of the runs that have finished so far. `failures` holds an error for each run that ended in one."""
    evaluation = plan.settings.evaluation
    results = [(trial, read_result(folder / trial.path, evaluation)) for trial in plan.trials]
    rows = gather(plan, [(trial, result) for trial, result in results if result])
    page = render_page(
        Path(__file__).with_name("templates") / "sweep.html",
        plan=plan,
        rows=rows,
        cells=cells(rows),
        columns=COLUMNS,
        caveat=caveat(rows),
        failures=failures,
        shifts=list({name: None for row in rows for name in row.shifts}),
        charts=_learning_curves(rows),
    )
    summary = {"evaluation": evaluation.model_dump(), "rows": list(map(_as_json, rows)), "failures": failures}
    with staged(folder, [REPORT_FILE, SUMMARY_FILE], overwrite=True) as scratch:
        (scratch / REPORT_FILE).write_text(page, encoding="utf-8")
        (scratch / SUMMARY_FILE).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    return rows


def over_seeds(curves: list[np.ndarray], grid: np.ndarray) -> np.ndarray:
    """The mean, lowest and highest (3, grid) of curves (points, 2). NaN where any seed has no data."""
    values = np.array([np.interp(grid, curve[:, 0], curve[:, 1], np.nan, np.nan) for curve in curves])
    return np.array([values.mean(0), values.min(0), values.max(0)])


def _learning_curves(rows: list[Row]) -> list[Chart]:
    curves = {row.variant: [_thinned(run.curve) for run in row.runs.values() if run.curve] for row in rows}
    names = [name for name in curves if curves[name]]
    charts, levels = [], {row.solved_return: "solved" for row in rows}
    for first in range(0, len(names), LINES_A_CHART):
        for column, title, unit, size in ((0, "frames", "k", 1000), (1, "training time", "min", 60)):
            shown = {
                name: [curve[:, [column, 2]] / [size, 1] for curve in curves[name]]
                for name in names[first : first + LINES_A_CHART]
            }
            # Each row brings its own points, so that a short run beside a long one keeps its shape.
            spans = [(max(c[0, 0] for c in seeds), min(c[-1, 0] for c in seeds)) for seeds in shown.values()]
            grid = np.unique([np.linspace(*span, CURVE_POINTS) for span in spans])
            lines = {name: over_seeds(seeds, grid) for name, seeds in shown.items()}
            means = {name: mean for name, (mean, _, _) in lines.items()}
            bands = {name: (low, high) for name, (_, low, high) in lines.items()}
            charts.append(
                line_chart(
                    f"Return against {title}", "", grid, means, grid[-1], levels, x_unit=unit, bands=bands
                )
            )
    return charts


def _thinned(curve: list[tuple[float, float, float]]) -> np.ndarray:
    """A long run's episodes are averaged in blocks, where picking some would show only their noise."""
    return np.array(
        [block.mean(0) for block in np.array_split(np.array(curve), min(len(curve), CURVE_POINTS))]
    )


def _as_json(row: Row) -> dict[str, object]:
    return {
        "recipe": row.variant,
        "task": row.task,
        "solved": row.solved,
        "figures": {name: asdict(estimate) for name, estimate in row.figures.items()},
        "shifts": {name: asdict(estimate) for name, estimate in row.shifts.items()},
        "seeds": {seed: run.figures for seed, run in row.runs.items()},
    }
