import json

import numpy as np
import pytest

from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_train.diagnosis import Source, diagnose
from acci_train.rigs.rooms import draw_room


def test_two_faults_do_not_hide_each_other(recorded, robot_acci, example_bundle, tmp_path):
    bag = recorded("camera.roll=28 control.delay=4 pole.color=1,0.2,0.2", steps=100, name="<b>é x.mcap")
    printed = robot_acci("diagnose", bag, "--bundle", example_bundle, "--out", tmp_path / "out").stdout
    diagnosis = json.loads((tmp_path / "out/diagnosis.json").read_text())
    factors = {factor["name"]: factor for factor in diagnosis["factors"]}

    assert diagnosis["verdict"] == "failed"
    assert {name for name, factor in factors.items() if factor["failed"]} == {"camera.roll", "control.delay"}
    losses = [factor["return_lost"] for factor in factors.values()]
    assert losses == sorted(losses, reverse=True)
    assert (factors["camera.roll"]["unit"], factors["camera.roll"]["trained"]) == ("deg", [-7, 7])
    assert factors["pole.color"]["differs"]
    assert "(trained to ±7°)" in printed
    assert "Level the camera, or run `robot-acci adapt`." in printed
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;é x.mcap" in page
    assert page.index("Level the camera") < page.index("<img")

    refused = robot_acci("diagnose", bag, "--bundle", example_bundle, "--out", tmp_path / "out", fails=True)
    assert "--overwrite" in refused.stderr


def test_a_robot_that_did_well_is_not_accused(recorded, example_bundle, tmp_path):
    bag = recorded("camera.horizontal=0.15", steps=250)
    diagnosis = diagnose(Source(bag), Policy.load(example_bundle), tmp_path / "out")
    assert diagnosis.verdict == "sound"
    assert not any(factor.failed for factor in diagnosis.factors)
    assert diagnosis.returns.recorded == pytest.approx(215, abs=10)


def assert_unexplained(diagnosis, out):
    assert diagnosis.verdict == "unexplained"
    assert all(factor.value is None and not factor.failed for factor in diagnosis.factors)
    assert "<img" in (out / "report.html").read_text()


@pytest.mark.parametrize("scene", ["room", "black", "quarters"])
def test_a_picture_without_the_robot_is_unexplained(recorded, example_bundle, tmp_path, scene):
    picture = draw_room(np.random.default_rng(1), (128, 128)) * (scene == "room")
    if scene == "quarters":  # A rail with nothing on it would fit the seam.
        picture = (
            np.uint8([[[255, 0, 0], [255, 255, 0]], [[0, 170, 119], [51, 51, 51]]])
            .repeat(64, 0)
            .repeat(64, 1)
        )
    bag = recorded(spoil=lambda frame: picture, steps=3)
    assert_unexplained(diagnose(Source(bag), Policy.load(example_bundle), tmp_path / "out"), tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "topic"),
    [("fiducials_board_611.bag", None), ("ctu_raw.bag", "/spot/camera/hand_mono/image")],
)
def test_a_public_bag_is_unexplained(public_data, example_bundle, tmp_path, name, topic):
    source = Source(public_data / "bags" / name, topic)
    assert_unexplained(diagnose(source, Policy.load(example_bundle), tmp_path), tmp_path)


def test_a_start_past_the_end_is_refused_and_leaves_nothing(recorded, example_bundle, tmp_path):
    with pytest.raises(UserError, match="no frame after 9 s"):
        diagnose(Source(recorded(steps=5), start_s=9), Policy.load(example_bundle), tmp_path / "out")
    assert not (tmp_path / "out").exists()
