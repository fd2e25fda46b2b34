"""Finds a way to draw without a screen: EGL on a GPU, software elsewhere."""

import atexit
import os
import subprocess
import sys
from contextlib import suppress
from ctypes import CDLL
from ctypes.util import find_library
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from acci_deploy.errors import UserError
from acci_deploy.gpu import has_gpu

_INSTALL = "sudo apt-get install libosmesa6 libegl1 libgl1"
_BACKENDS = "egl", "osmesa", "glfw", "cgl"


def import_mujoco() -> ModuleType:
    """MuJoCo loads the backend that `MUJOCO_GL` names as it is imported, and fails if it cannot."""
    _import_triton_before_mesa()
    try:
        return import_module("mujoco")
    except (AttributeError, OSError, RuntimeError) as error:
        if not os.environ.get("MUJOCO_GL"):
            raise
        raise _cannot_draw(os.environ["MUJOCO_GL"], error) from None


@cache
def backend() -> str:
    """The name of MuJoCo's context module to use. `MUJOCO_GL` overrides the choice."""
    # MuJoCo's other values, such as `on` and `off`, name no backend. PyOpenGL's own choice binds it too.
    for variable in "MUJOCO_GL", "PYOPENGL_PLATFORM":
        if (chosen := os.environ.get(variable, "").strip().lower().replace("glx", "glfw")) in _BACKENDS:
            return chosen
    if sys.platform != "linux":
        return "cgl" if sys.platform == "darwin" else "glfw"
    has_osmesa = find_library("OSMesa") is not None
    if (has_gpu() or not has_osmesa) and _egl_works():
        return "egl"
    if has_osmesa:
        return "osmesa"
    raise UserError(f"MuJoCo needs EGL or OSMesa to draw, and neither works here.\nRun: {_INSTALL}")


@cache
def context() -> Any:
    """The process's one GL context. Freeing a context can leave a newer one drawing black, so it stays."""
    # Mesa's worker threads cost more than they save on frames this small.
    os.environ.setdefault("LP_NUM_THREADS", "0")
    import_mujoco()
    name = backend()
    try:
        module = import_module(f"mujoco.{name}")
        # A context that is only half made would fail once more, in its finalizer.
        if name == "osmesa" and not module.osmesa.OSMesaCreateContextExt:
            raise OSError("its library is not installed")
        made = module.GLContext(1, 1)
        made.make_current()
        _driver()  # With no screen, GLFW gives a context that is none.
    except Exception as error:  # MuJoCo's and PyOpenGL's errors share no narrower base.
        raise _cannot_draw(name, error) from None
    atexit.register(made.free)
    made.free = lambda: None  # MuJoCo 3's finalizer would free it again, after PyOpenGL has gone.
    return made


def describe() -> str:
    """The backend, and the driver that it really reached."""
    context().make_current()
    return f"{backend()} on {_driver()}"


def _import_triton_before_mesa() -> None:
    """Torch's CUDA build imports Triton with its first optimizer. Loaded after Mesa's LLVM, that segfaults.

    If the caller has drawn already it is too late, and one who never trains does not need Triton.
    """
    if sys.platform == "linux" and not hasattr(CDLL(None), "LLVMContextCreate"):
        with suppress(ImportError):
            import_module("triton")


def _driver() -> str:
    from OpenGL import GL  # Importing PyOpenGL fixes its platform, so the context must come first.

    if not (name := GL.glGetString(GL.GL_RENDERER)):
        raise RuntimeError("it gave no context")
    return name.decode()


def _cannot_draw(name: str, error: Exception) -> UserError:
    unset = "Unset MUJOCO_GL to let robot-acci choose, or run" if os.environ.get("MUJOCO_GL") else "Run"
    return UserError(f"MuJoCo cannot draw through {name} ({error}).\n{unset}: {_INSTALL}")


def _egl_works() -> bool:
    # In another process, because PyOpenGL cannot change platform once it has tried one.
    probe = "import mujoco.egl; mujoco.egl.GLContext(1, 1).make_current()"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0
