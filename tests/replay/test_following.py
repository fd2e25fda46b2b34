"""Replay of bags that hold what a node did."""

import numpy as np
import pytest

from acci_deploy.errors import UserError
from acci_deploy.recordings import messages
from acci_deploy.step_record import StepRecord

# No thinning rule would pick these.
USED = [index for index in range(60) if index % 7 not in (2, 3)]
# The second is early enough for the history to fill again.
RESETS = USED[0], USED[5]


@pytest.fixture
def node_bag(camera_bag, pictures, policy):
    """A bag of a node's run, and the node's action on each frame that it used."""

    def write(
        *, lag_ns=2_000_000, lost_records=(), lost_frames=(), other_transport=False, cap=None, **options
    ):
        actions = {}

        def node(bag, index, log_ns, image):
            if index in USED:
                if index in RESETS:
                    policy.reset()
                action = policy.step(pictures[index]).action
                actions[index] = action[0]
                if cap is not None:
                    policy.set_past_actions(applied := action.clip(-cap, cap))
                    action = [*action, *applied]
                seen = bag.image(0, 255 - pictures[index]) if other_transport else image
                seen.header = image.header
                record = StepRecord.of(seen, index=len(actions) - 1, reset=index in RESETS, action=action)
                if index not in lost_records:
                    bag.write("/acci_policy/step", log_ns + lag_ns, bag.floats(record.to_data()))
            if index in lost_frames:
                image.data = image.data[:0]

        return camera_bag(pictures, rate_hz=30, more=node, **options), actions

    return write


def test_a_record_keeps_every_nanosecond():
    record = StepRecord(2**40, 1_999_999_999_999_999_999, 2**32 - 1, True, (1 / 3, -2.0))
    assert StepRecord.from_data(np.array(record.to_data())) == record


@pytest.mark.parametrize("data", [[], [1.0] * 7, [float("nan")] * 7])
def test_other_arrays_are_not_records(data):
    assert StepRecord.from_data(data) is None


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lag_ns": -90_000_000},
        {"lag_ns": 500_000_000},
        {"stamps": [0] * 60},
        {"stamps": [10**9 * (1 + index // 30) for index in range(60)]},
        {"other_transport": True},
        {"name": "ros1.bag"},
        {"cap": 5},
    ],
    ids=["plain", "record first", "record late", "zero", "repeated", "other transport", "ros1", "capped"],
)
def test_the_nodes_actions_are_reproduced(node_bag, replayed, options):
    path, actions = node_bag(**options)
    result = replayed(path)
    assert result.actions == list(actions.values())
    assert result.summary["node"]["steps_matching"] == len(USED)
    assert result.summary["history_resets"] == 1


@pytest.mark.parametrize(
    "lost",
    [
        {"lost_records": range(10), "lost_frames": range(8)},
        {"lost_records": [12]},
        {"lost_frames": [12]},
        {"lost_frames": [12], "stamps": [0] * 60},
        {"lost_frames": [RESETS[1]]},
    ],
    ids=["mid-run start", "record", "frame", "unstamped frame", "frame of a reset"],
)
def test_replay_rejoins_the_node_after_what_the_bag_lacks(node_bag, replayed, policy, lost):
    path, actions = node_bag(**lost)
    result = replayed(path)
    node, history = result.summary["node"], policy.manifest.history
    assert len(result.rows) == len(set(USED) - {*lost.get("lost_records", ()), *lost.get("lost_frames", ())})
    assert 0 < len(result.rows) - node["steps_compared"] <= max(history.frames, history.actions)
    assert node["largest_difference"] == [0]
    assert result.actions[-1] == actions[USED[-1]]
    assert "left out of the comparison" in result.notes


def test_records_of_another_camera_are_not_followed(node_bag, replayed):
    path, _ = node_bag(stamps=[0] * 60, other_transport=True)
    result = replayed(path)
    assert result.summary["node"] is None
    assert "another camera" in result.notes
    assert result.rows == replayed(path, follow_node=False).rows


def as_twist(bag, value):
    linear, angular = (bag.build("geometry_msgs/msg/Vector3", x, 0.0, 0.0) for x in (value, 0.0))
    return bag.build(messages.TWIST_STAMPED, bag.header(0), bag.build(messages.TWIST, linear, angular))


def as_joint_state(bag, value, joint):
    efforts = np.array([7.0, value])
    return bag.build(messages.JOINT_STATE, bag.header(0), ["other", joint], np.empty(0), np.empty(0), efforts)


@pytest.mark.parametrize("lag_ns", [-3_000_000, 25_000_000])
@pytest.mark.parametrize("kind", ["array", "twist", "joints"])
def test_commands_are_compared(camera_bag, replayed, pictures, actions_on, policy, kind, lag_ns):
    commands = np.array(actions_on(pictures[:20]))
    commands[5] += 40
    joint = policy.manifest.actions[0].joint

    def command(bag, index, log_ns, image):
        value = commands[index]
        forms = {
            "array": bag.floats([value]),
            "twist": as_twist(bag, value),
            "joints": as_joint_state(bag, value, joint),
        }
        if index < 18:
            bag.write("/effort_controller/commands", log_ns + lag_ns, forms[kind])

    compared = replayed(camera_bag(pictures[:20], more=command)).summary["commands"]
    assert (compared["steps_compared"], compared["steps_matching"]) == (18, 17)
    assert compared["largest_difference"] == pytest.approx([40])


def test_rival_command_topics_are_not_guessed_between(camera_bag, replayed, pictures):
    def commands(bag, index, log_ns, image):
        for topic, values in {"/left/command": [1], "/right/command": [2], "/arm/command": [1, 2]}.items():
            bag.write(topic, log_ns, bag.floats(values))

    path = camera_bag(pictures[:3], more=commands)
    assert "any of /left/command, /right/command. Choose" in replayed(path).notes
    assert replayed(path, command_topic="right/command").summary["commands"]["topic"] == "/right/command"
    with pytest.raises(UserError, match="one value for each"):
        replayed(path, command_topic="/arm/command")
