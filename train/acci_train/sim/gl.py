"""Finds a way to draw without a screen: EGL on a GPU, software elsewhere."""

import atexit
import os
import subprocess
import sys
from ctypes.util import find_library
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import mujoco

from acci_deploy.errors import UserError

INSTALL = "sudo apt-get install libosmesa6 libegl1 libgl1"


@cache
def backend() -> str:
    """The name of MuJoCo's context module to use. `MUJOCO_GL` overrides the choice."""
    if chosen := os.environ.get("MUJOCO_GL"):
        return chosen.lower()
    if sys.platform != "linux":
        return "cgl" if sys.platform == "darwin" else "glfw"
    has_gpu = any(Path("/dev").glob("nvidia[0-9]*")) or any(Path("/dev/dri").glob("renderD*"))
    has_osmesa = find_library("OSMesa") is not None
    if (has_gpu or not has_osmesa) and _egl_works():
        return "egl"
    if has_osmesa:
        return "osmesa"
    raise UserError(f"MuJoCo needs EGL or OSMesa to draw, and neither works here. Run:\n  {INSTALL}")


@cache
def context() -> Any:
    """The process's one GL context. Freeing a context can leave a newer one drawing black, so it stays."""
    # Mesa's worker threads cost more than they save on frames this small.
    os.environ.setdefault("LP_NUM_THREADS", "0")
    name = backend()
    try:
        made = import_module(f"mujoco.{name}").GLContext(1, 1)
    except (ImportError, AttributeError, OSError, RuntimeError, mujoco.FatalError) as error:
        raise UserError(f"MuJoCo cannot draw through {name} ({error}). Run:\n  {INSTALL}") from None
    atexit.register(made.free)
    return made


def describe() -> str:
    """The backend, and the driver that it really reached."""
    context().make_current()
    from OpenGL import GL  # Importing PyOpenGL fixes its platform, so the context must come first.

    return f"{backend()} on {GL.glGetString(GL.GL_RENDERER).decode()}"


def _egl_works() -> bool:
    # In another process, because PyOpenGL cannot change platform once it has tried one.
    probe = "import mujoco.egl; mujoco.egl.GLContext(1, 1).make_current()"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0
