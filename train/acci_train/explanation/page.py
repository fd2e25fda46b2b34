"""explain's HTML report."""

from pathlib import Path

import numpy as np

from acci_deploy.replay.report.charts import Chart, line_chart
from acci_deploy.replay.report.page import render_page
from acci_train.explanation import pictures
from acci_train.explanation.analysis import Explanation
from acci_train.explanation.curves import Curves
from acci_train.run import Run


def render_explanation(run: Run, explanation: Explanation) -> str:
    curves, solved = explanation.curves, run.task.settings.solved_return
    factors = dict.fromkeys(tag.partition("/")[2] for tag in curves if tag.startswith(("range/", "score/")))
    run_charts = [
        _chart("Return", "", curves, {"test episodes": "return"}, {solved: "solved"}),
        _chart("Capacity", "nats", curves, {"capacity": "vae/capacity", "divergence": "vae/divergence"}),
    ]
    factor_charts = [
        _chart(name, "", curves, {"range": f"range/{name}", "score": f"score/{name}"}, {1: ""})
        for name in factors
    ]
    return render_page(
        Path(__file__).with_name("templates") / "explain.html",
        name=run.folder.resolve().name,
        solved=solved,
        found=explanation,
        pictures=pictures,
        run_charts=[chart for chart in run_charts if chart.lines],
        factor_charts=factor_charts,
    )


def _chart(
    title: str, unit: str, curves: Curves, tags: dict[str, str], levels: dict[float, str] | None = None
) -> Chart:
    """Scores come only now and then, so each line is drawn through its own iterations."""
    iterations = np.arange(1, 1 + max((max(curve) for curve in curves.values()), default=1))
    series = {
        label: np.interp(iterations, list(curves[tag]), list(curves[tag].values()), np.nan, np.nan)
        for label, tag in tags.items()
        if tag in curves
    }
    return line_chart(title, unit, iterations, series, len(iterations), levels, x_unit="")
