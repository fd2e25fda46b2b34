import json

import cv2
import numpy as np
import pytest

from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_deploy.recordings.writer import write_bag
from acci_train.controllable.split.clip import read_clip
from acci_train.controllable.split.erasing import erase_intruders
from acci_train.controllable.split.outputs import verdict
from acci_train.controllable.split.splitting import split_frames
from acci_train.record import record
from acci_train.rigs import open_rig
from acci_train.tasks import load_task


def two_pucks(servo=False):
    """Two pucks that move alike, each under two commands of its own: frames, masks and commands."""
    commands = np.random.default_rng(0).standard_normal((2, 30, 2)).repeat(5, 1)
    frames, masks = np.full((150, 48, 96, 3), 40, np.uint8), np.zeros((2, 150, 48, 96), np.uint8)
    for puck, color in enumerate([(220, 60, 60), (60, 60, 220)]):
        place, speed = np.zeros((2, 2))
        for step, command in enumerate(commands[puck]):
            centre = ((place + np.array([28 + 40 * puck, 24])) * 16).astype(int).tolist()
            cv2.circle(frames[step], centre, 4 * 16, color, -1, shift=4)
            cv2.circle(masks[puck, step], centre, 4 * 16, 1, -1, shift=4)
            speed = 0.3 * (8 * command - place) if servo else 0.85 * speed + 0.5 * command - 0.05 * place
            place = place + speed
    return frames, masks.astype(bool), commands


def iou(found, truth):
    return (found & truth).sum() / (found | truth).sum()


def write_drive(path, rate_hz, frames, commands):
    with write_bag(path) as bag:
        for step in range(frames):
            stamp_ns = 10**9 + step * 10**9 // rate_hz
            bag.write("/image", stamp_ns, bag.image(stamp_ns, np.zeros((8, 8, 3), np.uint8)))
            if (values := commands(step)) is not None:
                bag.write("/arm/command", stamp_ns, bag.floats(values))
    return path


@pytest.mark.parametrize("servo", [False, True])
@pytest.mark.parametrize("mine", [0, 1])
def test_the_commands_alone_decide_which_puck_is_the_robot(mine, servo):
    frames, masks, commands = two_pucks(servo)
    split = split_frames(frames, commands[mine])
    assert iou(split.controllable, masks[mine]) > 0.9
    assert iou(split.uncontrollable, masks[1 - mine]) > 0.9


def test_the_verdict_is_right_with_one_puck_or_none_or_the_wrong_commands():
    frames, masks, commands = two_pucks()
    assert "may include the robot" in verdict(split_frames(frames, np.roll(commands[0], 70, 0)))
    frames[masks[1]] = 40
    assert "nothing else is moving" in verdict(split_frames(frames, commands[0]))
    frames[:] = 40
    assert "Nothing that moves" in verdict(split_frames(frames, commands[0]))


def test_an_intruder_is_painted_out_and_the_robot_is_left():
    frames, masks, commands = two_pucks()
    frames, masks = frames[:, 8:40, 12:84].astype(np.float32), masks[..., 8:40, 12:84]
    seconds = np.arange(150) / 25
    cleaned, found = erase_intruders(frames, seconds, seconds, commands[0])
    assert iou(found, masks[1]) > 0.8
    assert np.abs(cleaned[masks[1]] - 40).mean() < 2
    assert (cleaned == frames)[masks[0]].mean() > 0.98  # The pucks touch now and then.
    frames[masks[1]] = 40
    assert erase_intruders(frames, seconds, seconds, commands[0]) is None


def test_split_outlines_a_passer_by_in_a_pybullet_bag(robot_acci, example_bundle, tmp_path):
    robot, other, bag = [], [], tmp_path / "<b>drive.mcap"
    shifts = {"backdrop.motion": (1,), "backdrop.clutter": (1,)}
    with open_rig(load_task("cartpole"), "pybullet", shifts, (96, 96), None, 3) as rig:

        def note(_):
            robot.append(rig.render()[1].astype(bool))
            other.append(rig.behind()[1] & ~robot[-1])

        record(Policy.load(example_bundle), rig, bag, watch=note)
    result = robot_acci("controllable", "split", bag, "--out", tmp_path / "out")
    masks = np.load(tmp_path / "out" / "masks.npz")
    assert iou(masks["uncontrollable"], np.array(other)) > 0.7
    assert masks["uncontrollable"][np.array(robot)].mean() < 0.1
    assert np.array(robot)[masks["controllable"]].mean() > 0.7
    assert "Something else is moving in view" in result.stdout
    assert json.loads((tmp_path / "out" / "split.json").read_text())["frames"] == 250
    assert "&lt;b&gt;drive" in (tmp_path / "out" / "report.html").read_text()


def test_a_clip_starts_with_the_commands_and_averages_them_between_kept_frames(tmp_path):
    bag = write_drive(tmp_path / "fast.mcap", 50, 300, lambda step: [max(0, step - 149), 7])
    clip = read_clip(bag, None, None, None, 30)
    assert clip.stamps_ns.tolist() == list(range(3 * 10**9, 7 * 10**9, 40_000_000))
    assert clip.commands.shape == (100, 1)
    assert clip.commands[24:28, 0] == pytest.approx([0, 1.5, 3.5, 5.5])


@pytest.mark.parametrize(
    ("frames", "commands", "message"),
    [
        (60, lambda step: None, "--command-topic"),
        (60, lambda step: [2.0], "never change"),
        (60, lambda step: [np.nan], "no commands"),
        (20, lambda step: [step], "needs 50"),
    ],
)
def test_a_bag_that_cannot_be_split_says_why(frames, commands, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read_clip(write_drive(tmp_path / "drive.mcap", 25, frames, commands), None, None, None, 30)
