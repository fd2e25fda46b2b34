import subprocess
import sys
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path

import pytest
from typer.testing import CliRunner

from acci_deploy.commands.doctor import app
from acci_deploy.doctor import ros, runtime, wheels
from acci_deploy.live.transport import PROFILE_VARIABLES

PROFILE = Path(__file__).parents[2] / "ros2_ws/src/acci_bridge/acci_bridge/transport/fastdds.xml"
needs_ros = pytest.mark.skipif(not find_spec("rclpy"), reason="see scripts/setup-ros.sh")

CHECKS = """
import os
from acci_deploy.doctor.findings import Finding
from acci_deploy.errors import UserError

def crashes():
    os._exit(1)

def lacks_an_extra():
    raise ModuleNotFoundError(name="torch")

def refuses():
    yield Finding("ok", "so far")
    raise UserError("It is broken.\\nMend it.")
"""


def problems(findings):
    return [f"{finding.text} {finding.cure}" for finding in findings if finding.level == "problem"]


@pytest.mark.parametrize(
    "names, words, status",
    [
        (["lacks_an_extra"], ['pip install ".[train]"', "Found no problem."], 0),
        (["crashes", "refuses"], ["crashed", "ok       so far", "problem  It is broken.", "2 problems"], 1),
    ],
)
def test_it_outlives_any_check_and_fails_only_on_a_problem(tmp_path, monkeypatch, names, words, status):
    (tmp_path / "toy_checks.py").write_text(CHECKS)
    monkeypatch.syspath_prepend(tmp_path)
    checks = [EntryPoint(name, f"toy_checks:{name}", "") for name in names]
    monkeypatch.setattr("importlib.metadata.entry_points", lambda group: checks)
    result = CliRunner().invoke(app)
    assert result.exit_code == status
    assert [word for word in words if word not in result.output] == []


def test_wheels_clash_only_in_one_folder(tmp_path, monkeypatch):
    def install(name):
        (folder := tmp_path / f"{name}-1.0.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")

    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    install("onnxruntime_gpu")
    assert not problems(wheels.check())
    install("onnxruntime")
    install("opencv_python")
    install("opencv_python_headless")
    monkeypatch.syspath_prepend(tmp_path)
    first, second = problems(wheels.check())
    assert first.endswith("pip uninstall -y onnxruntime-gpu onnxruntime && pip install onnxruntime-gpu")
    assert "opencv-python and opencv-python-headless" in second


def test_the_cpu_provider_starts():
    findings = runtime.check()
    assert "CPUExecutionProvider" in next(findings).text and next(findings).text == "cpu starts"


def test_onnx_runtimes_telemetry_is_off_before_it_loads(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = """
import os, sys
def tell(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(tell)
from acci_deploy import Policy
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1"]


@needs_ros
@pytest.mark.parametrize(
    "variables, level, words",
    [
        ({PROFILE_VARIABLES[0]: str(PROFILE)}, "ok", "32 MiB of shared memory"),
        ({PROFILE_VARIABLES[1]: "gone.xml"}, "problem", "gone.xml cannot be read"),
        ({"ROS_LOCALHOST_ONLY": "1"}, "note", "config/fastdds_localhost.xml"),
        ({"RMW_IMPLEMENTATION": "rmw_absent_cpp"}, "problem", "unset RMW_IMPLEMENTATION"),
    ],
)
def test_the_ros_transport(monkeypatch, variables, level, words):
    for name in (*PROFILE_VARIABLES, "RMW_IMPLEMENTATION"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    *_, last = ros.check()
    assert last.level == level and words in f"{last.text} {last.cure}"
