import json

import numpy as np
import pytest

from acci_train.sweep.report import over_seeds, write_report
from acci_train.sweep.result import Result
from acci_train.sweep.table import Estimate, caveat, cells


def test_the_interval_is_students():
    # The standard error is 10 / sqrt(3), and t for two degrees of freedom is 4.303.
    estimate = Estimate.of([190, 200, 210])
    assert (estimate.mean, estimate.margin) == pytest.approx((200, 24.84), abs=0.01)
    assert Estimate.of([5.0]).text(1) == "5.0"


def test_curves_are_averaged_only_where_every_seed_has_data():
    curves = [np.array([[0, 0], [4, 40]]), np.array([[1, 0], [3, 0]])]
    expected = [[np.nan, 10, 15, np.nan], [np.nan, 0, 0, np.nan], [np.nan, 20, 30, np.nan]]
    np.testing.assert_allclose(over_seeds(curves, np.array([0, 2, 3, 4])), expected)


def test_the_report_owns_up_to_missing_and_unconverged_runs(plan_of, tmp_path):
    names = ["good", "<b>short</b>", "absent"]
    plan = plan_of(
        json.dumps({"recipes": [{"name": name, "recipe": "acci"} for name in names], "seeds": [0, 1]})
    )
    returns = {("good", 0): 210, ("good", 1): 212, ("<b>short</b>", 1): 50}
    for trial in plan.trials:
        if total := returns.get((trial.variant, trial.seed)):
            figures = {"mujoco": total, "frames": 2000, "seconds": 60}
            curve = [(1000, 30, 0), (2000, 60, total)]
            result = Result(evaluation=plan.settings.evaluation, figures=figures, shifts={}, curve=curve)
            result.save(tmp_path / trial.path)
    rows = write_report(plan, tmp_path, {"absent/seed-0": "It <i>diverged</i>."})

    assert [row[:5] for row in cells(rows)[1:]] == [
        ["good", "2", "2", "211.0 ± 12.7", "-"],
        ["<b>short</b>", "1 of 2", "0", "50.0", "-"],
        ["absent", "0 of 2", "0", "-", "-"],
    ]
    assert "short" in caveat(rows) and "good" not in caveat(rows)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;short" in page and "<b>short" not in page and "<i>" not in page
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["rows"][0]["seeds"]["1"]["mujoco"] == 212
