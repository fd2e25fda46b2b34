"""A bundle with a position servo, a one-way motor and an encoder, on the robot and in replay."""

import csv
from itertools import count

import numpy as np
import pytest

from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_deploy.live.health import Health
from acci_deploy.live.status import Level
from acci_deploy.recordings.writer import write_bag
from acci_deploy.replay.run import replay

MS = 1_000_000


@pytest.fixture
def frames():
    return (np.random.default_rng(seed).integers(0, 256, (64, 64, 3), np.uint8) for seed in count())


@pytest.fixture
def arm(bench, arm_bundle):
    return lambda encoders=("elbow",), **settings: bench(bundle=str(arm_bundle(encoders)), **settings)


def step(rig, frames, **positions):
    rig.tell(**positions)
    rig.show(next(frames))
    return None if rig.guard.command is None else rig.guard.command.tolist()


def test_the_policy_stacks_frames_and_asks_for_its_encoders(arm_bundle):
    policy = Policy.load(arm_bundle())
    grey = [np.full((64, 64, 3), level, np.uint8) for level in (10, 30, 70)]
    steps = [policy.step(frame, [elbow]) for frame, elbow in zip(grey, (0, 1, -2))]
    assert [step.latent[0] for step in steps] == [10, 20, 50]
    assert steps[-1].action == pytest.approx([1.3, 1.8]) and steps[-1].misfit is None
    with pytest.raises(UserError, match="encoders of elbow"):
        policy.step(grey[0])


def test_a_stopped_servo_stays_where_it_was_measured_and_does_not_follow_its_sag(arm, frames):
    rig = arm(armed=False)
    assert step(rig, frames, elbow=0, shoulder=0.7) == [0.7, 0]
    assert step(rig, frames, shoulder=0.65, elbow=0) == [0.7, 0]
    rig.arm()
    assert step(rig, frames, elbow=0, shoulder=0.9) == [1.5, 2]
    assert step(rig, frames, elbow=0, shoulder=1.1) == [1.5, 2]
    rig.guard.tick(rig.now_ns + 500 * MS)
    assert rig.guard.trip.cause == "stalled"
    assert step(rig, frames, elbow=0, shoulder=1.0) == [1.1, 0]


def test_an_unmeasured_servo_gets_nothing_until_driven_and_then_keeps_its_last_command(arm, frames):
    rig = arm(encoders=(), armed=False, max_action=[0.25, 1])
    assert step(rig, frames) is None
    rig.arm()
    assert [step(rig, frames) for _ in range(3)] == [[0.25, 1], [0.5, 1], [0.75, 1]]
    rig.guard.disarm()
    assert step(rig, frames) == [0.75, 0]


def test_the_cap_keeps_a_servos_target_near_its_measured_position(arm, frames):
    rig = arm(max_action=0.25)
    assert [step(rig, frames, elbow=0, shoulder=0.5)[0] for _ in range(3)] == [0.75] * 3


def test_a_servo_cannot_be_reversed_but_a_motor_can(arm, bench):
    bundle = arm(scale=[1, -1]).pilot.settings.bundle
    with pytest.raises(UserError, match="position servo lift"):
        bench(bundle=bundle, scale=-1)


def test_a_servo_that_holds_a_pose_in_a_still_picture_is_not_frozen(arm, frames):
    rig, still = arm(encoders=(), max_action=[9, 0]), next(frames)
    assert rig.frames_until_trip([still] * 100) == np.inf


def test_the_probe_moves_a_servo_around_its_start_and_a_one_way_motor_one_way(arm, frames):
    rig, commands = arm(probe=True), [[1, 0]]
    while rig.guard.armed:
        commands.append(step(rig, frames, elbow=0, shoulder=commands[-1][0]))
    (lowest, least), (highest, most) = np.min(commands, 0), np.max(commands, 0)
    assert 0.87 < lowest < 0.95 and 1.05 < highest < 1.13
    assert least == 0 and 0.1 < most <= 0.15 + 1e-9


@pytest.mark.parametrize("fault", ["silent", "repeated stamp", "NaN"])
def test_an_encoder_that_fails_trips_and_blocks_arming(arm, frames, fault):
    rig = arm()
    assert step(rig, frames, elbow=1, shoulder=0.5) == pytest.approx([1.6, 2.1])
    for number in range(4):
        if fault != "silent":
            rig.tell(-40 * MS * number, elbow=1) if fault != "NaN" else rig.tell(elbow=np.nan)
        step(rig, frames, shoulder=0.5)
    assert (rig.guard.trip.cause, rig.guard.command.tolist()) == ("encoders", [0.5, 0])
    assert "elbow" in rig.arm().detail
    assert {s.name: s.level for s in Health(rig.pilot).report(rig.now_ns, "", 1)}["joints"] == Level.ERROR
    rig.tell(elbow=2)
    assert rig.show(next(frames)).reset and rig.arm() is None


def test_an_armed_start_waits_two_seconds_for_the_encoders(arm, frames):
    rig = arm()
    assert [step(rig, frames) for _ in range(49)] == [None] * 49 and rig.guard.armed
    assert step(rig, frames) is None and rig.guard.trip.cause == "encoders"


@pytest.mark.parametrize(("offset_ms", "read"), [(0, 2), (10**6, 3)])
def test_the_encoder_is_read_at_the_frames_stamp_if_the_clocks_agree(arm, frames, offset_ms, read):
    rig = arm()
    for later_ms, elbow in (10, 1), (38, 2), (60, 3):
        rig.tell((later_ms + offset_ms) * MS, elbow=elbow)
    assert rig.show(next(frames)).encoders == [read]


def write_arm_bag(path, frames, topic="/arm/joint_states", silent=()):
    with write_bag(path) as bag:
        for index in range(20):
            stamp_ns = 10**9 + 40 * MS * index
            if index not in silent:
                bag.write(topic, stamp_ns, bag.named_values(stamp_ns, ["shoulder", "elbow"], [0, index / 10]))
            bag.write("/acci_policy/latent", stamp_ns, bag.named_values(stamp_ns, ["elbow"], [9]))
            bag.write("/image", stamp_ns, bag.image(stamp_ns, next(frames)))
    return path


def test_replay_reads_the_encoders_and_says_where_they_stop(arm_bundle, frames, tmp_path):
    bag = write_arm_bag(tmp_path / "arm.mcap", frames, silent=range(10, 16))
    summary = replay(bag, arm_bundle(), tmp_path / "out")
    with (tmp_path / "out" / "steps.csv").open() as file:
        pulls = [float(row["action_1"]) for row in csv.DictReader(file)]
    assert pulls[:10] + pulls[16:] == pytest.approx([2 + i / 100 for i in (*range(10), *range(16, 20))])
    assert [(trip.cause, trip.step) for trip in summary.trips] == [("encoders", 13)]
    assert "no fresh encoder position, whose actions mean nothing: 3" in " ".join(summary.notes)
    assert summary.scene.verdict == "unknown"
    assert {reading.source for reading in summary.factors} == {"frames"}


def test_replay_without_the_encoders_is_refused_until_their_topic_is_named(arm_bundle, frames, tmp_path):
    bag, bundle = write_arm_bag(tmp_path / "arm.mcap", frames, topic="/encoders"), arm_bundle()
    with pytest.raises(UserError, match=r"encoders of elbow.*--joint-topic"):
        replay(bag, bundle, tmp_path / "out")
    assert not replay(bag, bundle, tmp_path / "out", joint_topic="encoders").trips


def test_replay_takes_the_encoders_that_the_node_read_from_its_records(arm, frames, tmp_path):
    rig = arm()
    with write_bag(tmp_path / "node.mcap") as bag:
        for index in range(8):
            rig.tell(elbow=index, shoulder=0)
            record = rig.show(frame := next(frames)).record
            bag.write("/image", rig.now_ns, bag.image(rig.stamp_ns, frame))
            bag.write("/acci_policy/step", rig.now_ns, bag.floats(record))
    node = replay(tmp_path / "node.mcap", rig.pilot.policy.bundle.folder, tmp_path / "out").node
    assert (node.steps_matching, node.largest_difference) == (8, [0, 0])
