"""Recordings by other people's drivers and recorders. None of them shows a cart-pole."""

import numpy as np
import pytest

from acci_deploy.errors import UserError
from acci_deploy.recordings import read_frames

COLOUR = "/spot/camera/hand_color/image"


@pytest.fixture
def public(public_data, replayed):
    def run(name, topic=None):
        result = replayed(public_data / "bags" / name, topic=topic)
        assert result.summary["scene"]["verdict"] == "untrained"
        assert "This is not the trained scene." in result.page
        return result

    return run


def test_stamps_ten_years_old_lose_nothing_and_camera_info_is_used(public):
    result = public("roboto_svo.bag")
    assert result.summary["calibration"] == "/camera/camera_info"
    assert result.summary["frames"]["total"] == 10
    assert result.summary["timing"]["camera_rate_hz"] == pytest.approx(30, abs=0.1)
    assert len(result.rows) in (8, 9)  # 30 Hz thinned to 25 Hz.
    assert result.stamps[0] == 1363639135456904576


@pytest.mark.parametrize("slash", [None, "", "/"])
def test_a_topic_without_a_leading_slash(public, slash):
    topic = None if slash is None else f"{slash}raspicam_node/camera/image/compressed"
    result = public("fiducials_board_611.bag", topic)
    assert (len(result.rows), result.summary["frame_size"]) == (1, [1280, 720])
    assert result.summary["calibration"] == "/raspicam_node/camera/camera_info"


@pytest.mark.parametrize(("name", "suffix"), [("ctu_raw.bag", ""), ("ctu_compressed.bag", "/compressed")])
def test_several_cameras_are_listed_and_each_replays(public, name, suffix):
    with pytest.raises(UserError, match="Choose one with --topic") as refusal:
        public(name)
    for camera in ("hand_color", "hand_mono", "frontleft"):
        topic = f"/spot/camera/{camera}/image{suffix}"
        assert topic in str(refusal.value)
        assert len(public(name, topic).rows) == 1
    with pytest.raises(UserError, match=r"depth .* is not a camera image"):
        public(name, f"/spot/depth/frontleft/image{suffix}")


def test_raw_and_compressed_colour_agree(public_data):
    raw = next(read_frames(public_data / "bags/ctu_raw.bag", COLOUR))
    jpeg = next(read_frames(public_data / "bags/ctu_compressed.bag", f"{COLOUR}/compressed"))
    red_less_blue = [(rgb[..., 0].astype(int) - rgb[..., 2]).ravel() for rgb in (raw, jpeg)]
    assert np.corrcoef(red_less_blue)[0, 1] > 0.5  # Swapped channels would make it negative.


@pytest.mark.parametrize(
    ("topic", "log_ns"), [("/image", 1519728624724574089), ("/compressedimage", 1519728624725740909)]
)
def test_zero_stamps_replay_on_log_time(public, topic, log_ns):
    assert public("ros_numpy_test.bag", topic).stamps == [log_ns]


@pytest.mark.parametrize(("topic", "count"), [("/dvs/image_raw", 4), ("/dvs1/image_raw", 3)])
def test_a_ros1_bag_and_its_mcap_give_the_same_steps(public, topic, count):
    bag, mcap = public("roboto_tiny.bag", topic), public("roboto_tiny.mcap", topic)
    assert bag.rows == mcap.rows
    assert mcap.summary["frames"]["total"] == count


def test_a_ros2_folder_named_like_a_ros1_bag(public):
    result = public("ait_images.bag")
    assert (len(result.rows), result.summary["frame_size"]) == (3, [2, 2])


@pytest.mark.parametrize(
    ("name", "topic", "message"),
    [
        ("ctu_compressedDepth.bag", None, r"depth .* is not a camera image"),
        ("rosbagsrs_mcap", None, r"No frame .* is usable(.*\n.*2 frames unreadable){2}"),
        ("rosbagsrs_mcap", "/test/sensor_msgs/image", r"No frame .* is usable.\n.*640x480 rgb8 and holds 30"),
        ("rosbagsrs_mcap", "/test/sensor_msgs/compressed_image", r"is usable.\n.*2 frames unreadable"),
        ("rosbag2_wbag_split_mcap", None, r"no image topic.*\n.*/AAA \(std_msgs/msg/String, 804\)"),
        ("bagel_db3_zstd", None, r"no image topic.*\n.*/rosout"),
    ],
)
def test_bags_without_a_usable_camera_say_why(public, tmp_path, name, topic, message):
    with pytest.raises(UserError, match=message):
        public(name, topic)
    assert not list(tmp_path.iterdir())
