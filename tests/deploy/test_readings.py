import cv2
import numpy as np
import pytest

from acci_deploy import Policy
from acci_deploy.readings import Monitor, rank_factors, read_factors
from acci_deploy.readings.gauges import measure
from acci_deploy.readings.unexplained import ErrorMap


@pytest.fixture(scope="module")
def policy(example_bundle):
    return Policy.load(example_bundle)


@pytest.fixture(scope="module")
def steps_under(policy):
    """Ten steps on a PyBullet robot that stands still."""
    pytest.importorskip("pybullet")
    from acci_train.rigs import open_rig, parse_shifts
    from acci_train.tasks import load_task

    task = load_task(policy.bundle.folder / "task" / "task.yaml")

    def run(*shifts):
        with open_rig(task, "pybullet", parse_shifts(list(shifts), task)) as rig:
            rig.reset(np.array([0.2, 0.6]))
            return [policy.step(rig.frame()) for _ in range(11)]

    return run


def readings(manifest, steps):
    monitor = Monitor(manifest)
    for step in steps:
        monitor.add(step)
    return {reading.name: reading for reading in monitor.readings()}


def test_shifts_inside_the_range_are_read_and_raise_no_alarm(policy, steps_under):
    read = readings(policy.manifest, steps_under("camera.roll=-3", "backdrop=.5,.5,.5", "sensor.noise=6"))
    assert {reading.state for reading in read.values()} == {"within"}
    assert read["camera.roll"].value == pytest.approx([-3], abs=1)
    assert read["sensor.noise"].value == pytest.approx([6], abs=1)
    assert read["backdrop"].value == pytest.approx([0.5] * 3, abs=0.1)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_encoder_beyond_its_range_says_at_least(policy, steps_under, sign):
    steps = steps_under(f"camera.roll={10 * sign}")
    roll = readings(policy.manifest, steps)["camera.roll"]
    assert roll.at_least and roll.alarming and sign * roll.value[0] > 5
    assert "at least" in str(roll)
    ranking = rank_factors(policy.manifest, steps)
    assert ranking[0] == "camera.roll"
    assert sorted(ranking) == sorted(factor.name for factor in policy.manifest.factors)


@pytest.mark.parametrize(
    ("shifts", "name", "value"),
    [
        (["sensor.noise=40", "backdrop=.5,.5,.5"], "sensor.noise", 40),
        (["sensor.blur=2.2"], "sensor.blur", 2.2),
        (["light=0.1"], "brightness", 13),
    ],
)
def test_the_frames_measure_far_beyond_the_range(policy, steps_under, shifts, name, value):
    reading = readings(policy.manifest, steps_under(*shifts))[name]
    assert (reading.state, reading.at_least) == ("outside", False)
    assert reading.value == pytest.approx([value], rel=0.25)


def test_neither_texture_nor_motion_is_noise():
    rng = np.random.default_rng(0)
    texture = rng.integers(0, 256, (64, 64, 3), np.uint8)
    smooth = cv2.resize(texture[:4, :4], (64, 64))
    assert measure(texture, texture)[0] == 0
    assert measure(smooth, np.roll(smooth, 9, 1))[0] < 1


def test_slots_mean_nothing_without_the_robot(policy):
    read = readings(policy.manifest, [policy.step(np.zeros((64, 64, 3), np.uint8))])
    assert read["camera.roll"].state == "unknown"
    assert read["brightness"].state == "outside"
    empty = read_factors(policy.manifest, np.zeros((0, 1)), np.zeros(0, bool))
    assert {reading.state for reading in empty} == {"unknown"}


def test_readings_follow_a_change_and_a_recording_keeps_both(policy, steps_under):
    steps = steps_under("camera.roll=4") * 5 + steps_under("camera.roll=-4") * 5
    assert readings(policy.manifest, steps)["camera.roll"].value == pytest.approx([-4], abs=1)
    whole = Monitor(policy.manifest, keep_all=True)
    for step in steps:
        whole.add(step)
    rolls = [r.value[0] for window in whole.over_time().values() for r in window if r.name == "camera.roll"]
    assert rolls == pytest.approx([4, -4], abs=1)


def test_the_error_map_finds_a_patch():
    errors, drawn = ErrorMap(), np.zeros((48, 48, 3), np.uint8)
    seen = drawn.copy()
    seen[:16, 32:, 2] = 200
    errors.add(seen, drawn)
    errors.add(drawn, drawn)
    found = errors.summary()
    assert (found.worst_region, found.worst_region_mean) == ("top right", pytest.approx(100))
    assert errors.picture()[0, -1, 0] > 200 > 5 > errors.picture()[-1, 0, 0]
