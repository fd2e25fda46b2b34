"""The robot's commands, run through `main`, on what users get wrong."""

import os
import shlex
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from acci_calibration.camera import CameraModel
from acci_calibration.files import write_camera
from acci_deploy import cli
from acci_deploy.recordings.writer import write_bag
from acci_deploy.replay import run

BUNDLE = shlex.quote(str(Path(__file__).with_name("format_1") / "bundle"))
BOARD = "--size 9x6 --square 0.025"


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Gives the exit status or message, and checks that the folder was left as it was."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.gc, "set_threshold", lambda _: None)
    with write_bag(Path("drive.bag")) as bag:
        bag.write("/image", 1, bag.image(1, np.zeros((8, 8, 3), np.uint8)))
    Path("cut.bag").write_bytes(Path("drive.bag").read_bytes()[:-50])
    write_camera(CameraModel(64, 64, 50, 50, 32, 32), "camera.yaml")
    cv2.imwrite("wide.png", np.zeros((1, 9000), np.uint8))
    Path("folder").mkdir()
    Path("loop").symlink_to("loop")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def main(line):
        before = contents()
        monkeypatch.setattr(sys, "argv", ["robot-acci", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        assert contents() == before
        return ended.value.code

    return main


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"replay nothing.bag --bundle {BUNDLE} --out out", "nothing.bag does not exist"),
        (f"replay cut.bag --bundle {BUNDLE} --out out", "cut.bag cannot be read"),
        (f"replay camera.yaml --bundle {BUNDLE} --out out", "neither a bag"),
        (f"replay folder --bundle {BUNDLE} --out out", "folder is not a bag"),
        (f"replay loop --bundle {BUNDLE} --out out", "loop"),
        (f"replay drive.bag --bundle {BUNDLE} --out camera.yaml", "camera.yaml is a file"),
        (f"replay drive.bag --bundle {BUNDLE} --out ~no-such-user/out", "Did you mean ~/"),
        (f"replay drive.bag --bundle {BUNDLE} --out {'x' * 300}", "name too long"),
        (f"replay drive.bag --bundle {BUNDLE} --out out --camera folder", "folder is a folder"),
        ("replay drive.bag --bundle camera.yaml --out out", "not a bundle"),
        ("calibrate convert wide.png --out out.yaml", "not UTF-8"),
        ("calibrate convert camera.yaml --out camera.yaml", "--overwrite"),
        ("calibrate convert camera.yaml --out folder --overwrite", "folder is a folder"),
        ("calibrate convert camera.yaml --out out.yaml --resize 9000x9000", "limit of 8192"),
        ("calibrate board --out wide.png", "--overwrite"),
        (f"calibrate intrinsics wide.png {BOARD} --out camera.yaml", "--overwrite"),
        (f"calibrate intrinsics wide.png {BOARD} --out out.yaml", "9000x1 is over the limit"),
        (f"calibrate intrinsics folder {BOARD} --out out.yaml", "neither photos"),
        (f"calibrate pose drive.bag {BOARD} --bundle {BUNDLE}", "holds no calibration"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(command, line, message):
    assert message in command(line)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (KeyboardInterrupt(), "130"),
        (MemoryError(), "ran out of memory"),
        (OSError(28, os.strerror(28)), "no room to write out"),
        (PermissionError(13, os.strerror(13), "drive.bag"), "drive.bag: Permission denied"),
    ],
)
def test_a_replay_that_is_stopped_late_leaves_nothing(command, monkeypatch, fault, expected):
    def stop(*_):
        raise fault

    monkeypatch.setattr(run, "render_replay", stop)
    assert expected in str(command(f"replay drive.bag --bundle {BUNDLE} --out out"))
