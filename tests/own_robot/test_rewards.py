import numpy as np
import pytest

from acci_deploy.errors import UserError
from acci_train.tasks import load_task
from acci_train.tasks.reward_code import NAMED_FILE

TERM = "{term: distance, between: [tip, upper]}"
PYTHON = (f"  - {TERM}", "  - {term: python, function: height, weight: 2}\nreward_code: mine.py")
CODE = """
from pathlib import Path

Path(__file__).with_suffix(".ran").touch()

def height(outcome):
    return outcome.point("tip")[..., 2]
"""


def reward(task):
    qpos, qvel = np.array([[0, np.pi / 2], [0, -1.5 * np.pi]]), np.array([[0, 2.0]] * 2)
    return task.reward(task.outcome(qpos, np.full((2, 2), 0.5), qvel, np.array([[0.125, -0.1]] * 2)))


@pytest.fixture
def coded(desk_arm, monkeypatch):
    monkeypatch.delenv(NAMED_FILE, raising=False)
    folder = desk_arm(PYTHON)
    (folder / "mine.py").write_text(CODE)
    return folder


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (TERM, -0.2 * np.sqrt(2)),
        ("{term: distance, between: [tip, upper], within: 0.2}", np.exp(-2)),
        ("{term: upright, joint: elbow, target: 1}", np.sin(1)),
        ("{term: joint_target, joint: elbow, target: 1}", -((np.pi / 2 - 1) ** 2)),
        ("{term: joint_target, joint: shoulder, target: 1, within: 2}", np.exp(-0.25)),
        ("{term: off_limits, joint: shoulder, margin: 2}", -0.25),
        ("{term: speed, joint: elbow, weight: 0.5}", -2),
        ("{term: effort}", -(0.5**2) - 0.5**2),
        ("{term: smoothness}", -0.5),
    ],
)
def test_each_term_has_its_documented_value(desk_task, term, expected):
    assert reward(desk_task((TERM, term))) == pytest.approx([expected] * 2)


def test_a_users_own_task_runs_its_python_reward(coded):
    assert reward(load_task(coded, run_code=True)) == pytest.approx([-0.4] * 2)


def test_a_bundles_code_runs_only_when_it_is_named(coded, tmp_path, monkeypatch):
    saved = tmp_path / "bundle/task"
    load_task(coded).files.save(saved)
    (saved.parent / "manifest.json").touch()
    for run_code in (False, True):
        task = load_task(saved, run_code)
        assert not task.can_score
        with pytest.raises(UserError, match="--reward-code"):
            reward(task)
    assert not list(tmp_path.rglob("*.ran"))
    monkeypatch.setenv(NAMED_FILE, str(coded / "mine.py"))
    assert reward(load_task(saved)) == pytest.approx([-0.4] * 2)
    assert list(tmp_path.rglob("*.ran")) == [coded / "mine.ran"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def height(:", "failed to load: SyntaxError"),
        ("def width(outcome): ...", "no function height"),
        ("def height(outcome): return outcome.position['wrist']", "KeyError.*wrist"),
        ("def height(outcome): return outcome.point('tip').sum()", "one number a robot"),
        ("def height(outcome): return outcome.position['elbow'] * float('inf')", "no finite number"),
    ],
)
def test_a_bad_python_reward_names_its_fault(coded, code, message):
    (coded / "mine.py").write_text(code)
    with pytest.raises(UserError, match=message):
        reward(load_task(coded, run_code=True))


def test_success_is_a_share_whether_returns_are_gains_or_costs(desk_task):
    assert desk_task().success(-2 / 12) == pytest.approx(0.5)
    assert desk_task(("solved_return: -1", "solved_return: 6")).success(0.25) == pytest.approx(0.5)
