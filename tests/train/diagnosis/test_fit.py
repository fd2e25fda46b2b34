import numpy as np
import pytest

from acci_deploy import Policy
from acci_train.diagnosis.blunders import COVERED, FLIPPED, MIRRORED, RATE, SWAPPED, UPSIDE_DOWN
from acci_train.diagnosis.fit.paint import SHADING, split_light
from acci_train.diagnosis.footage import Source, read_footage
from acci_train.diagnosis.noise import Noise


def test_a_camera_far_out_of_range_is_found_in_clutter(recorded, measured):
    found = measured(recorded("camera.vertical=0.6 camera.distance=0.9 camera.roll=-20 backdrop=clutter"))
    assert found["camera.vertical"].value == pytest.approx(0.6, abs=0.03)
    assert 3 + found["camera.distance"].value == pytest.approx(3.9, rel=0.1)
    assert found["camera.roll"].value == pytest.approx(-20, abs=1)
    assert found["backdrop"].note == "cluttered"


def test_delay_counts_from_the_frame_and_gain_and_rate_are_read(recorded, measured):
    shifts = "control.delay=3 motor.gain=0.6 camera.rate=15 sensor.noise=20 sensor.blur=1.5 light=0.5"
    found = measured(recorded(shifts, steps=100, answer_ns=90_000_000))
    assert found["control.delay"].value == pytest.approx(3, abs=0.4)
    assert found["motor.gain"].value == pytest.approx(0.6, rel=0.1)
    assert found[RATE].value == pytest.approx(15, abs=0.1)
    assert found["sensor.noise"].value == pytest.approx(20, rel=0.15)
    assert found["sensor.blur"].value == pytest.approx(1.5, abs=0.3)
    assert found["light"].value == pytest.approx(0.5, rel=0.25)


def test_a_mirror_is_named_with_a_reversed_motor_and_swapped_channels_are_seen(recorded, measured):
    found = measured(recorded(spoil=lambda frame: np.ascontiguousarray(frame[:, ::-1, ::-1]), steps=50))
    assert found["motor.gain"].value < 0
    assert found["motor.gain"].same_as == (MIRRORED,)
    assert found[SWAPPED].value
    assert not found["pole.color"].differs


@pytest.mark.parametrize("blunder", [UPSIDE_DOWN, FLIPPED])
def test_gravity_tells_an_inverted_picture_from_a_balanced_pole(recorded, measured, blunder):
    across = -1 if blunder == UPSIDE_DOWN else 1
    found = measured(recorded(spoil=lambda frame: np.ascontiguousarray(frame[::-1, ::across])))
    assert found.keys() & {UPSIDE_DOWN, FLIPPED, MIRRORED} == {blunder}
    assert found["motor.gain"].value == pytest.approx(1, rel=0.15)


def test_a_cover_is_found_and_without_commands_the_motor_is_unknown(recorded, measured):
    def cover(frame):
        frame = frame.copy()
        frame[20:52, 30:100] = 150, 110, 80
        return frame

    found = measured(recorded(spoil=cover, steps=100, commands=False))
    assert found[COVERED].value > 0.01
    assert abs(found["camera.distance"].value) < 0.2
    for name in ("control.delay", "motor.gain"):
        assert (found[name].value, found[name].note) == (None, "the recording has no commands")


def test_a_passer_by_is_not_taken_for_the_robot(recorded, measured):
    found = measured(recorded("backdrop.motion=1", steps=250))
    assert found["backdrop.motion"].value == pytest.approx(1, abs=0.35)
    assert not found["camera.vertical"].differs
    assert found["motor.gain"].value == pytest.approx(1, rel=0.1)


def test_a_passer_by_that_cannot_be_painted_out_gets_no_camera_accused(recorded, measured):
    found = measured(recorded("backdrop.motion=1", steps=250, seed=12))
    assert not any(found[f"camera.{name}"].differs for name in ("vertical", "distance", "roll"))


def test_a_pole_too_dark_to_see_is_not_given_the_rails_colour(recorded, measured):
    assert max(measured(recorded("pole.color=0,0.02,0.02"))["pole.color"].value) < 0.05


def test_a_robot_that_never_moved_shows_its_camera_and_not_its_motor(recorded, measured):
    found = measured(recorded("motor.gain=0 camera.roll=10", steps=20))
    assert found["camera.roll"].value == pytest.approx(10, abs=1)
    assert (found["motor.gain"].value, found["motor.gain"].note) == (None, "the robot never moved")


def test_a_long_bag_is_read_up_to_its_last_command(recorded, example_bundle):
    bag, policy = recorded(), Policy.load(example_bundle)
    latest, chosen = (read_footage(Source(bag, start_s=start), policy, 1) for start in (None, 0.5))
    assert latest.seconds[[0, -1]] == pytest.approx([1.96, 2.96], abs=0.05)
    assert chosen.seconds[[0, -1]] == pytest.approx([0.5, 1.5], abs=0.05)
    assert not latest.is_whole


@pytest.mark.parametrize("grey", [0, 120, 255])
def test_noise_is_measured_through_its_clipping(grey):
    native = np.random.default_rng(0).normal(grey, 60 * 4 / 2, (30, 200, 16, 3)).clip(0, 255)
    noise = Noise.measure(frames := native.mean(2), binning=4)
    assert noise.level == pytest.approx(60, rel=0.1)
    assert noise.undo(frames.mean()) == pytest.approx(grey, abs=8)


def test_one_dark_part_is_paint_and_all_of_them_are_light(task):
    usual = np.array([part.color for part in task.parts])
    painted = split_light(SHADING * usual * [[1], [1], [0.1]], 0, usual, 1)
    assert painted.light == pytest.approx(1, rel=0.05)
    assert painted.colors[2] == pytest.approx(0.1 * usual[2], abs=0.01)
    assert split_light(SHADING * usual * 0.1, 0, usual, 1).light == pytest.approx(0.1, rel=0.05)
