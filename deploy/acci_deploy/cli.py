"""The `robot-acci` command. Packages add their verbs through the `robot_acci.commands` entry points."""

import gc
import logging
import signal
import sys
from importlib.metadata import entry_points
from io import TextIOWrapper

import typer

from acci_calibration.errors import CalibrationError
from acci_deploy.errors import UserError

EXTRAS = {
    "train": {"gymnasium", "mujoco", "onnxscript", "pybullet", "scipy", "tensorboard", "torch"},
    "explain": {"captum", "sklearn"},
    "sweep": {"ray"},
}


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Train a controller from pixels, run it on a robot, and see what failed to transfer.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for entry in entry_points(group="robot_acci.commands"):
        app.add_typer(entry.load())
    return app


def main() -> None:
    # Imports make hundreds of thousands of lasting objects, which the collector would search again and again.
    gc.set_threshold(50_000)
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, TextIOWrapper):
        # A result must not be lost over a degree sign, or a file's name, that the terminal cannot encode.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app()()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (UserError, CalibrationError) as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    except MemoryError:
        sys.exit("Error: this command ran out of memory. Close other programs, or give it a smaller input.")
    except RuntimeError as error:
        # pathlib has no error of its own for these two faults in a path.
        if "home directory" in str(error):
            sys.exit("Error: a path starts with ~NAME, and there is no such user. Did you mean ~/NAME?")
        if "Symlink loop" not in str(error):
            raise
        sys.exit(f"Error: {error}.")
    except ModuleNotFoundError as error:
        extra = next((extra for extra, libraries in EXTRAS.items() if error.name in libraries), None)
        if extra is None:
            raise
        sys.exit(
            f"Error: this command needs {error.name}, which the robot's install leaves out.\n"
            f'In the robot-acci checkout, run: pip install ".[{extra}]"'
        )
