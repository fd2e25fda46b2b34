from types import SimpleNamespace

import numpy as np
import pytest

from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_deploy.frames import UnreadableFrame
from acci_deploy.live.health import Health
from acci_deploy.live.settings import LiveSettings
from acci_deploy.live.status import Level
from acci_deploy.live.traffic import Traffic
from acci_deploy.settings import validate
from acci_deploy.step_record import StepRecord
from acci_train.episode import run_episode
from acci_train.evaluation.running import open_case
from acci_train.evaluation.suites import hard
from acci_train.rigs import open_rig, parse_shifts

MS = 10**6


def close_loop(bench, rig, steps=None):
    return run_episode(lambda rgb: bench.show(rgb).applied, rig, steps)


@pytest.mark.parametrize("case", ["clutter", "dim and noisy", "blur and JPEG", "all together"])
def test_nothing_trips_in_hard_cases(bench, task, case):
    pilot = bench()
    with open_case(task, "pybullet", hard(task)[case], {}, 0, 0) as rig:
        close_loop(pilot, rig)
    assert pilot.guard.trip is None and pilot.guard.driving


def test_armed_late_it_swings_up_as_from_a_fresh_start(bench, task):
    late = bench(armed=False)
    with open_rig(task, "pybullet") as rig:
        fresh = close_loop(bench(), rig, 100).total
    with open_rig(task, "pybullet") as rig:
        close_loop(late, rig, 20)
        late.arm()
        assert close_loop(late, rig, 100).total == pytest.approx(fresh, abs=20)
    assert late.guard.driving


@pytest.mark.parametrize("settings", [{"armed": False}, {"max_action": 25}])
def test_the_history_holds_what_the_motor_got(bench, swing, example_bundle, settings):
    rig, policy = bench(**settings), Policy.load(example_bundle)
    for rgb in swing[:15]:
        turn = rig.show(rgb)
        assert turn.step.action == policy.step(rgb).action
        assert abs(turn.applied) <= 25
        policy._histories["actions"][0, -1] = turn.applied
        assert StepRecord.from_data(turn.record).split(1) == ((*turn.step.action,), (*turn.applied,), ())


def test_scale_gives_the_drives_units_and_direction(bench):
    pilot = bench(scale=-0.04).pilot
    assert pilot.for_drive(np.array([300.0])) == [-12]
    assert str(pilot.for_drive(pilot.guard.safe)) == "[0.0]"


@pytest.mark.parametrize(
    "settings, words",
    [
        ({"max_action": -5}, "max_action"),
        ({"max_action": float("nan")}, "max_action"),
        ({"max_action": True}, "must be a number"),
        ({"scale": 0}, "cannot be 0"),
        ({"scale": float("inf")}, "finite"),
        ({"command_type": "Twist"}, "TwistStamped"),
        ({"probe_share": 1}, "probe_share"),
        ({"stall_periods": 1e300}, "stall_periods"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises(UserError, match=words):
        validate(LiveSettings, settings, "it")


def test_a_policy_that_did_not_learn_is_armed_only_when_allowed(bench, swing, edited_bundle):
    bundle = str(edited_bundle(performance={"mean_return": 12, "episodes": 3, "solved_return": 190}))
    rig = bench(bundle=bundle)
    assert not any(rig.commands(swing[:5]))
    assert rig.arm().cause == "unlearned"
    statuses = report(rig, swing[5:7])
    assert "allow_unlearned" in statuses["safety"].message and "12.0" in statuses["policy"].message

    allowed = bench(bundle=bundle, allow_unlearned=True)
    assert all(allowed.commands(swing[:5]))
    assert report(allowed, swing[5:7])["policy"].level == Level.WARN
    assert any(bench(bundle=bundle, probe=True).commands(swing[:5]))


def test_a_list_needs_a_value_for_each_action(bench):
    with pytest.raises(UserError, match=r"max_action has 2 values.*push"):
        bench(max_action=[10, 20])


def test_a_30_hz_camera_is_thinned_to_the_control_rate(bench, swing):
    rig = bench()
    assert len(rig.commands(swing[:60], by_stamp=33_333_333, by_arrival=33_333_333)) == 50
    assert rig.guard.driving


def test_the_history_is_reset_on_request_after_a_gap_and_when_the_clock_goes_back(driving, swing):
    assert not driving.show(swing[20]).reset
    driving.pilot.reset()
    assert driving.show(swing[21]).reset
    assert driving.show(swing[22], by_stamp=-5000 * MS).reset
    assert driving.show(swing[23], by_stamp=-5000 * MS, by_arrival=-5000 * MS).reset
    assert not driving.show(swing[24]).reset
    assert driving.guard.driving
    assert driving.show(swing[25], by_stamp=500 * MS, by_arrival=500 * MS).reset


def test_unreadable_frames_do_not_feed_the_watchdog(driving, swing):
    for index in range(1, 5):
        short = driving.image(swing[20], driving.stamp_ns + index * 40 * MS)
        short.data = short.data[:30]
        with pytest.raises(UnreadableFrame):
            driving.pilot.offer(short, driving.now_ns + index * 40 * MS)
    driving.guard.tick(driving.now_ns + 160 * MS)
    assert driving.guard.trip.cause == "stalled"


def camera_info(width, height, focal):
    k = [focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1]
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    return SimpleNamespace(
        width=width,
        height=height,
        distortion_model="plumb_bob",
        d=[],
        k=k,
        p=[0] * 12,
        binning_x=0,
        binning_y=0,
        roi=roi,
    )


def report(bench, frames):
    health = Health(bench.pilot)
    for rgb in frames:
        health.add(bench.show(rgb))
    return {status.name: status for status in health.report(bench.now_ns, "/image", 1)}


def test_camera_info_maps_a_wide_lens_onto_the_trained_view(bench, task):
    with open_rig(task, "pybullet", size=(320, 240), fovy_deg=70) as rig:
        rig.reset(np.array([0.6, 1.0]))
        frame = rig.frame()
    rig = bench(armed=False)
    rig.show(frame)
    rig.pilot.use_camera_info(camera_info(320, 240, 120 / np.tan(np.radians(35))), "/image")
    turn = rig.show(frame)
    assert turn.reset
    assert turn.step.latent[0] == pytest.approx(0.6, abs=0.06)


def test_camera_info_that_does_not_fit_is_reported_and_frames_still_flow(driving, swing):
    driving.pilot.use_camera_info(camera_info(640, 360, 400), "/image")
    status = report(driving, swing[20:25])["calibration"]
    assert status.level == Level.WARN and "640x360" in status.message
    assert driving.guard.driving


@pytest.mark.parametrize("shift", ["camera.roll=9", "camera.vertical=-0.25", "camera.roll=2"])
def test_diagnostics_name_the_factor_that_has_left_its_range(bench, task, shift):
    with open_rig(task, "pybullet", parse_shifts([shift], task)) as rig:
        statuses = report(bench(armed=False), [rig.frame()] * 5)
    warned = [name for name, status in statuses.items() if "reading" in status.values and status.level]
    assert warned == ([] if shift == "camera.roll=2" else [shift.partition("=")[0]])
    assert statuses["camera.roll"].values["trained"] == "-7 to 7"


def test_readings_are_stale_without_the_robot(bench):
    assert report(bench(), np.zeros((5, 48, 64, 3), np.uint8))["camera.roll"].level == Level.STALE


@pytest.mark.parametrize("numbered", [True, False])
def test_lost_frames_are_counted_and_the_cure_named(bench, numbered):
    traffic = Traffic(bench().pilot.manifest)
    for index in range(60):
        if index == 30:
            assert traffic.camera_status(30 * 33 * MS, "/image", 1).level == Level.OK
        if index not in (35, 50, 51):
            traffic.arrived(index * 33 * MS, index if numbered else None, index * 33 * MS)
    status = traffic.camera_status(60 * 33 * MS, "/image", 1)
    assert status.values["frames lost"] == "3"
    assert status.level == Level.WARN and "fastdds.xml" in status.message


@pytest.mark.parametrize("shifts", [[], ["camera.rate=30"], ["camera.roll=40"]])
def test_the_probe_moves_a_little_comes_back_and_disarms(bench, task, shifts):
    pilot, path, commands = bench(probe=True), [], []

    with open_rig(task, "pybullet", parse_shifts(shifts, task)) as rig:
        gap_ns, start = round(1e9 / rig.camera_rate_hz), rig.qpos[0]
        for _ in range(round(7.5 * rig.camera_rate_hz)):
            pilot.show(rig.frame(), gap_ns, gap_ns)
            rig.apply(pilot.guard.command)
            rig.advance(gap_ns / 1e9)
            commands.append(pilot.guard.command[0])
            path.append(rig.qpos[0] - start)
    assert 20 < np.abs(commands).max() <= 30
    assert 0.05 < np.abs(path).max() < 0.2 and abs(path[-1]) < 0.08
    assert not any(commands[-8:]) and not pilot.guard.armed and pilot.guard.trip is None


def test_the_probe_needs_arming_and_obeys_the_cap_and_the_guard(bench, swing):
    rig = bench(armed=False, probe=True, max_action=8)
    assert not any(rig.commands(swing[:10]))
    rig.arm()
    assert 4 < np.abs(rig.commands(swing[10:40])).max() <= 8
    assert rig.frames_until_trip(np.zeros((5, 48, 64, 3), np.uint8)) == 3
