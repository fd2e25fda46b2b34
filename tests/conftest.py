import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

# For the tests that import ONNX Runtime before robot-acci does.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def example_bundle():
    return ROOT / "examples" / "cartpole"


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
