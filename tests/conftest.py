import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from acci_deploy.cli import EXTRAS

ROOT = Path(__file__).parent.parent

# For the tests that import ONNX Runtime before robot-acci does.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--robot-install", action="store_true", help="Skip the tests that need a library of an extra."
    )


def _skip_for_an_extra(config, call, report):
    error = call.excinfo.value if call.excinfo else None
    error = error.__cause__ if isinstance(error, pytest.Collector.CollectError) else error
    libraries = {"onnx"}.union(*EXTRAS.values())
    if config.option.robot_install and isinstance(error, ModuleNotFoundError) and error.name in libraries:
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"Skipped: needs {error.name}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    return _skip_for_an_extra(collector.config, report.call, report)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _skip_for_an_extra(item.config, call, (yield))


@pytest.fixture(scope="session")
def example_bundle():
    return ROOT / "examples" / "cartpole"


@pytest.fixture(scope="session")
def swing(example_bundle):
    """The first four seconds of frames from a swing-up in PyBullet."""
    from acci_deploy import Policy
    from acci_train.episode import run_episode
    from acci_train.rigs import open_rig
    from acci_train.tasks import load_task

    frames, policy = [], Policy.load(example_bundle)
    with open_rig(load_task(example_bundle / "task" / "task.yaml"), "pybullet") as rig:
        run_episode(lambda rgb: policy.step(rgb).action, rig, 100, lambda shot: frames.append(shot.frame))
    return frames


@pytest.fixture
def edited_bundle(example_bundle, tmp_path):
    """Copies the example, with these fields of its manifest replaced."""
    from acci_deploy.bundle import Bundle, seal

    def write(**fields):
        folder = shutil.copytree(example_bundle, tmp_path / "edited")
        manifest = Bundle.open(folder).manifest
        seal(folder, manifest.model_validate(manifest.model_dump() | fields))
        return folder

    return write


@pytest.fixture(scope="session")
def public_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public test files are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def robot_acci():
    """Runs the installed command, and checks that it ends as expected and shows no traceback."""

    def run(*arguments, fails=False):
        command = [Path(sys.executable).with_name("robot-acci"), *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True)
        assert "Traceback" not in result.stderr, result.stderr
        assert bool(result.returncode) == fails, result.stdout + result.stderr
        return result

    return run
