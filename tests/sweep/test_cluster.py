"""One small sweep on real Ray: begun on a cluster that loses a node, then widened on one machine."""

import json
import re
import shutil

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from typer.testing import CliRunner

from acci_deploy.settings import parse_yaml
from acci_train.commands import app
from acci_train.sweep.folder import create_runs
from acci_train.sweep.plan import load_plan
from acci_train.tasks.task import BUILT_IN

STATE = {"recipe": "sac-state", "set": {"schedule.iterations": 2, "sac.updates": 2}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("étude 1")
    task = shutil.copytree(BUILT_IN / "cartpole", folder / "short") / "task.yaml"
    task.write_text(task.read_text().replace("episode_steps: 250", "episode_steps: 5"))
    return folder


@pytest.fixture(scope="module")
def out(folder):
    return folder / "out"


@pytest.fixture(scope="module")
def command(folder, out, tiny):
    """Writes the sweep file with a tiny `acci` and these other recipes, and gives the command to run it."""
    changes = {key: parse_yaml(value, key) for key, value in (change.split("=") for change in tiny)}

    def write(*others):
        settings = {
            "task": "short/task.yaml",
            "recipes": [{"recipe": "acci", "set": changes}, *others],
            "seeds": [0],
            "evaluation": {"mujoco_episodes": 1, "pybullet_episodes": 4, "frames": 100},
        }
        (folder / "study.yaml").write_text(json.dumps(settings))
        return "robot-acci", "sweep", folder / "study.yaml", "--out", out

    return write


@pytest.fixture(scope="module")
def on_cluster(network, command, out):
    """The head runs nothing. The first worker dies mid-run, and the second cannot see the sweep's folder."""
    address = "--address=127.0.0.1:6390"
    network.start_node("--head", "--port=6390", "--num-cpus=0", "--include-dashboard=false")
    first = network.start_node(address, "--num-cpus=1")
    sweep = network.start(*command(), address)
    network.until((out / "acci/seed-0/checkpoint.pt").exists, sweep)
    first.communicate()
    assert not (out / "acci/seed-0/bundle").exists()
    second = network.start_node(address, "--num-cpus=1", hide=out)
    output = network.finish(sweep)
    second.communicate()
    return output


@pytest.fixture(scope="module")
def widened(network, command, folder, out, on_cluster):
    """Two more recipes, one of which cannot write its log, and no cluster given."""
    again = command(STATE | {"name": "blocked"}, STATE)
    create_runs(load_plan(folder / "study.yaml"), out)
    (out / "blocked/seed-0/log.txt").mkdir()
    before = {path: path.stat().st_mtime_ns for path in (out / "acci").rglob("*")}
    output = network.run(*again, fails=True)
    assert before == {path: path.stat().st_mtime_ns for path in (out / "acci").rglob("*")}
    return output


def test_a_run_goes_on_from_its_checkpoint_on_another_node(on_cluster, out):
    run = out / "acci/seed-0"
    assert (run / "log.txt").read_text().count("Started on") == 2
    resumed = EventAccumulator(str(max(run.glob("events.*")))).Reload()
    assert all(event.step > 1 for tag in resumed.Tags()["scalars"] for event in resumed.Scalars(tag))
    assert (run / "bundle/manifest.json").exists() and "1/1 acci/seed-0 finished" in on_cluster


def test_a_run_is_measured_in_both_simulators(on_cluster, out):
    result = json.loads((out / "acci/seed-0/result.json").read_text())
    episodes = {name: len(returns) for name, returns in result["shifts"].items()}
    assert episodes == {"nominal": 2, "repainted": 1, "camera nudged": 1}
    # Five steps leave the pole hanging, whatever the policy does.
    assert -5 <= result["figures"]["mujoco"] < -3 and -5 <= result["figures"]["pybullet"] < -3
    assert "Not every seed solved the task in: acci." in on_cluster


def test_a_restart_runs_only_what_is_new_and_tables_it_all(widened):
    assert "2 of 3 runs to do" in widened
    assert re.search(r"^acci +1 +0( +-\d\.\d){2}( +0\.\d\d){4}$", widened, re.MULTILINE)
    assert re.search(r"^sac-state +1 +0 +-\d\.\d( +-){5}$", widened, re.MULTILINE)


def test_a_failed_run_is_named_and_stops_no_other(widened, out):
    assert "sac-state/seed-0 finished" in widened and "1 of 3 runs failed" in widened
    assert "blocked/seed-0 failed" in (out / "report.html").read_text()


def test_explain_takes_a_run_of_the_sweep(on_cluster, out, monkeypatch):
    monkeypatch.setattr("acci_train.hardware.has_bfloat16", lambda device: True)  # Emulated where need be.
    run = out / "acci/seed-0"
    arguments = ["explain", str(run), "--frames=100", "--episodes=1", "--json"]
    figures = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    assert figures["mig"] == pytest.approx(json.loads((run / "result.json").read_text())["figures"]["mig"])
    assert figures["return_lost"]["pole.color"] == 0 != figures["return_lost"]["hinge"]
    assert set(figures["reconstruction_error"]) == {"MuJoCo", "PyBullet"}
    page = (run / "explain.html").read_text()
    for name in ["Traversal of pole.color.r", "Attributions of slide", "Component 7 against 6", "Capacity"]:
        assert name in page
    assert "under the 200 that solves the task" in page
    assert "--overwrite" in str(CliRunner().invoke(app, arguments).exception)
