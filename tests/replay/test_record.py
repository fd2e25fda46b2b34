import numpy as np
import pytest

from acci_deploy.errors import UserError
from acci_deploy.recordings import open_recording, read_frames

pytest.importorskip("mujoco")
pytest.importorskip("pybullet")

from acci_train.record import record
from acci_train.rigs import open_rig
from acci_train.rigs.rooms import draw_room
from acci_train.tasks import load_task
from acci_train.tasks.factors import CLUTTER


@pytest.mark.parametrize(("sim", "name"), [("pybullet", "drive.mcap"), ("mujoco", "drive")])
def test_a_recording_replays_to_its_own_commands(robot_acci, example_bundle, replayed, tmp_path, sim, name):
    options = "--size", "160x120", "--seconds", 2, "--shift", "camera.rate=30", "--shift", "control.delay=1"
    robot_acci("record", example_bundle, "--sim", sim, *options, "--out", tmp_path / "new" / name)
    summary = replayed(tmp_path / "new" / name).summary
    assert (summary["frames"]["total"], summary["frame_size"]) == (60, [160, 120])
    assert summary["calibration"] == "/camera/camera_info"
    assert summary["commands"]["steps_compared"] == summary["steps"] == 50
    assert summary["commands"]["largest_difference"] == [0]
    assert summary["scene"]["verdict"] == "trained"


def test_shifts_show_in_the_pixels_and_nowhere_else(policy, tmp_path):
    def recorded(folder, shifts):
        with open_rig(load_task("cartpole"), "pybullet", shifts, (64, 48)) as rig:
            record(policy, rig, tmp_path / folder / "bag", steps=2)
        with open_recording(tmp_path / folder / "bag") as recording:
            info = repr(recording.bag.first("/camera/camera_info"))
            described = (recording.path / "metadata.yaml").read_text(), info, set(recording.bag.topics)
            return next(recording.frames()).rgb, described

    plain, shifted = recorded("plain", {}), recorded("shifted", {"camera.roll": (12,), "motor.gain": (0.5,)})
    assert not np.array_equal(plain[0], shifted[0])
    assert plain[1] == shifted[1]
    assert plain[1][2] == {"/camera/image_raw", "/camera/camera_info", "/acci_policy/command"}


def test_only_a_bag_is_overwritten_and_only_if_asked(policy, tmp_path):
    out = tmp_path / "bag"
    with open_rig(load_task("cartpole"), "pybullet", size=(64, 48)) as rig:
        record(policy, rig, out, steps=2)
        with pytest.raises(UserError, match="--overwrite"):
            record(policy, rig, out, steps=3)
        record(policy, rig, out, steps=3, overwrite=True)
        (out / "notes.txt").write_text("mine")
        with pytest.raises(UserError, match="more than a bag"):
            record(policy, rig, out, steps=4, overwrite=True)
    assert len(list(read_frames(out))) == 3
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize(("option", "value"), [("--size", "640"), ("--fovy", "0"), ("--seconds", "nan")])
def test_bad_options_are_named(robot_acci, example_bundle, tmp_path, option, value):
    result = robot_acci("record", example_bundle, option, value, "--out", tmp_path / "a.mcap", fails=True)
    assert option in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("with_robot", "verdict"), [(True, "trained"), (False, "untrained")])
def test_a_cluttered_room_is_the_trained_scene_only_with_the_robot(camera_bag, replayed, with_robot, verdict):
    frames = []
    for seed in range(12):
        with open_rig(load_task("cartpole"), "pybullet", {CLUTTER: (1,)}, seed=seed) as rig:
            frames.append(rig.frame() if with_robot else draw_room(np.random.default_rng(seed), rig.size))
    assert replayed(camera_bag(np.uint8(frames))).summary["scene"]["verdict"] == verdict
