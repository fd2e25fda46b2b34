from dataclasses import replace
from itertools import cycle, islice

import cv2
import numpy as np
import pytest

from acci_deploy import Policy
from acci_deploy.recordings import read_frames
from acci_deploy.safety import Guard
from acci_deploy.safety.timing import StampCheck
from acci_train.rigs import open_rig
from acci_train.rigs.rooms import draw_room

MS = 10**6


def with_hand(rgb):
    height, width = rgb.shape[:2]
    centre, axes = (width // 2, height // 2), (2 * width // 5, height // 3)
    return cv2.ellipse(rgb.copy(), centre, axes, 10, 0, 360, (205, 150, 125), -1, cv2.LINE_AA)


def test_it_starts_disarmed_and_the_policy_still_runs(bench, swing):
    rig = bench(armed=False)
    turns = [rig.show(rgb) for rgb in swing[:10]]
    assert [turn.applied[0] for turn in turns] == [0] * 10
    assert all(turn.step.action[0] for turn in turns)
    assert rig.guard.trip is None


def test_armed_it_passes_the_policys_own_actions(bench, swing, example_bundle):
    policy = Policy.load(example_bundle)
    assert bench().commands(swing) == [policy.step(rgb).action[0] for rgb in swing]


def test_the_frame_watchdog_starts_with_the_first_frame(bench, swing):
    rig = bench()
    rig.now_ns += 3600_000 * MS
    rig.guard.tick(rig.now_ns)
    assert rig.commands(swing[:1]) != [0]


def test_it_trips_after_three_periods_without_a_frame(driving):
    driving.guard.tick(driving.now_ns + 120 * MS)
    assert driving.guard.driving
    driving.guard.tick(driving.now_ns + 121 * MS)
    assert driving.guard.trip.cause == "stalled"
    assert driving.guard.command == [0]


def test_a_stall_trips_even_if_nobody_ticked(driving, swing):
    assert driving.frames_until_trip(swing[20:], by_stamp=200 * MS, by_arrival=200 * MS) == 1
    assert driving.guard.trip.cause == "stalled"


def test_arming_with_the_camera_down_does_not_wait_for_ever(driving):
    driving.now_ns += 1000 * MS
    driving.guard.tick(driving.now_ns)
    assert driving.arm() is None
    driving.guard.tick(driving.now_ns + 1900 * MS)
    assert driving.guard.armed
    driving.guard.tick(driving.now_ns + 2100 * MS)
    assert driving.guard.trip.cause == "stalled"


@pytest.mark.parametrize("extra_ms, frames", [(2, 55), (20, 8), (70, 4)])
def test_frames_that_arrive_ever_later_trip(driving, swing, extra_ms, frames):
    assert driving.frames_until_trip(swing[20:], by_arrival=(40 + extra_ms) * MS) <= frames
    assert driving.guard.trip.cause == "late"


def test_jitter_and_drifting_clocks_do_not_trip_in_an_hour():
    check, jitter = StampCheck(100 * MS), np.random.default_rng(0).integers(0, 35 * MS, 90_000)
    for index, late_ns in enumerate(jitter.tolist(), 1):
        assert not check.check(index * 40 * MS, round(index * 40 * MS * 1.0001) + late_ns)


def test_a_repeated_stamp_trips(driving, swing):
    assert driving.frames_until_trip(swing[20:], by_stamp=0) == 2
    assert driving.guard.trip.cause == "frozen"


def test_stamps_that_are_always_zero_do_not(bench, swing):
    rig = bench()
    rig.stamp_ns = 0
    assert all(rig.commands(swing, by_stamp=0))


def test_identical_pixels_under_large_commands_trip_and_bar_arming(driving, swing):
    assert 12 <= driving.frames_until_trip([swing[19]] * 50) <= 18
    assert driving.guard.trip.cause == "frozen"
    driving.commands([swing[19]] * 30)
    assert driving.arm().cause == "frozen"
    driving.show(swing[0])
    assert driving.arm() is None


def test_identical_pixels_trip_under_a_low_cap_too(bench, swing):
    assert bench(max_action=10).frames_until_trip([swing[0]] * 50) <= 18


def test_identical_pixels_are_no_fault_while_nothing_pushes(bench, swing):
    rig = bench(armed=False)
    rig.commands([swing[0]] * 50)
    assert rig.arm() is None


@pytest.mark.parametrize("level, noise", [(0, 0), (12, 6), (255, 0), ((90, 20, 10), 3)])
def test_a_covered_lens_trips(driving, level, noise):
    frames = np.random.default_rng(0).normal(level, noise, (5, 240, 320, 3)).clip(0, 255).astype(np.uint8)
    assert driving.frames_until_trip(frames) == 3
    assert driving.guard.trip.cause == "blank"


def test_a_trip_latches_after_the_hand_has_gone(driving, swing):
    assert driving.frames_until_trip(map(with_hand, swing[20:])) <= 10
    assert driving.guard.trip.cause == "scene"
    assert driving.arm().cause == "scene"
    assert not any(driving.commands(swing[40:70]))
    assert driving.guard.trip.cause == "scene"
    assert driving.arm() is None
    assert all(driving.commands(swing[70:]))


def test_a_few_spoiled_frames_do_not_trip(driving, swing):
    frames = [with_hand(rgb) if index % 12 < 3 else rgb for index, rgb in enumerate(swing[20:])]
    assert all(driving.commands(frames))


def test_a_hand_that_shows_the_robot_now_and_then_still_trips(driving, swing):
    frames = [with_hand(rgb) if index % 4 else rgb for index, rgb in enumerate(swing[20:])]
    assert driving.frames_until_trip(frames) <= 25


def test_most_empty_rooms_trip_before_any_command(example_bundle):
    """In a few, the encoder takes a shelf for the robot."""
    policy, causes = Policy.load(example_bundle), []
    for seed in range(30):
        step = policy.step(draw_room(np.random.default_rng(seed), (128, 128)).round().astype(np.uint8))
        guard = Guard(policy.manifest)
        guard.arm(0)
        if not any(guard.filter(step, 0, index * 40 * MS)[0] for index in range(25)):
            causes.append(guard.trip and guard.trip.cause)
    assert causes.count("scene") >= 22


@pytest.mark.parametrize(
    "bag, topic",
    [
        ("roboto_svo.bag", None),
        ("fiducials_board_611.bag", None),
        ("ros_numpy_test.bag", "/image"),
        ("roboto_tiny.bag", "/dvs/image_raw"),
        ("ctu_raw.bag", "/spot/camera/hand_color/image"),
    ],
)
def test_the_public_scenes_trip(driving, public_data, bag, topic):
    frames = list(read_frames(public_data / "bags" / bag, topic))
    assert driving.frames_until_trip(islice(cycle(frames), 25)) <= 25


@pytest.mark.parametrize("side", [-1, 1])
def test_a_cart_at_its_end_stop_trips(driving, task, side):
    with open_rig(task, "pybullet") as rig:

        def slide(positions):
            for position in positions:
                rig.reset(np.array([side * position, 3.0]))
                yield rig.frame()

        assert driving.frames_until_trip(slide([*np.linspace(0, 0.85, 18), 0.85, 0.8, 0.7])) == np.inf
        assert driving.frames_until_trip(slide([1.0] * 10)) <= 8
    assert driving.guard.trip.cause == "limits"
    assert "slide" in driving.arm().detail


@pytest.mark.parametrize("field", ["action", "latent", "misfit"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_an_output_that_is_not_finite_trips_at_once(driving, swing, field, value):
    step = driving.show(swing[20]).step
    broken = replace(step, **{field: getattr(step, field) + value})
    assert driving.guard.filter(broken, 0, driving.now_ns + 40 * MS) == [0]
    assert driving.guard.trip.cause == "not finite"
