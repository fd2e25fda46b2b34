"""Each in a process of its own, since PyOpenGL keeps the platform that it first loads."""

import os
import subprocess
import sys

import pytest

pytest.importorskip("mujoco")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="EGL and OSMesa are Linux's")

SCRIPT = """
import sys
from acci_deploy.errors import UserError
from acci_train.sim import gl
try:
    print(gl.describe())
except UserError as error:
    sys.exit(str(error))
"""


def describe(**variables):
    chosen = "MUJOCO_GL", "PYOPENGL_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"
    environment = {name: value for name, value in os.environ.items() if name not in chosen} | variables
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, env=environment)
    assert "Traceback" not in result.stderr, result.stderr
    return result.stdout or result.stderr


def test_a_value_that_names_no_backend_leaves_the_choice_to_pyopengls_platform():
    assert describe(MUJOCO_GL="on", PYOPENGL_PLATFORM="egl").startswith("egl on ")


@pytest.mark.parametrize("chosen", ["elg", "glfw"])
def test_a_backend_that_cannot_draw_is_named_with_its_cure(chosen):
    complaint = describe(MUJOCO_GL=chosen)
    assert f"cannot draw through {chosen}" in complaint and "Unset MUJOCO_GL" in complaint


@pytest.fixture
def path_with_triton(tmp_path):
    """Torch's CPU build has no Triton. Like the real one, this cannot load once Mesa has."""
    (tmp_path / "triton.py").write_text(
        'assert "libLLVM" not in open("/proc/self/maps").read()\nprint("Triton is loaded.")'
    )
    return str(tmp_path)


@pytest.mark.parametrize("chosen", [{}, {"MUJOCO_GL": "osmesa"}, {"MUJOCO_GL": "egl"}], ids=str)
def test_triton_is_loaded_before_mesa(path_with_triton, chosen):
    assert describe(PYTHONPATH=path_with_triton, **chosen).startswith("Triton is loaded.")


def test_triton_is_left_alone_if_the_caller_loaded_mesa_first(path_with_triton):
    script = "import mujoco, sys, acci_train.tasks; assert 'triton' not in sys.modules"
    variables = {"MUJOCO_GL": "osmesa", "PYOPENGL_PLATFORM": "osmesa", "PYTHONPATH": path_with_triton}
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | variables).returncode == 0
