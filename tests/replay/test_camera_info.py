from dataclasses import replace

import numpy as np
import pytest

from acci_calibration.camera import CameraModel
from acci_calibration.errors import CalibrationError

LENS = CameraModel(128, 96, 70.0, 70.0, 62.0, 49.0, (-0.2, 0.03, 0.0, 0.0, 0.0))


def publishing(camera, topic="/cam/camera_info", **changes):
    def write(bag, index, log_ns, image):
        # After the first frames, as a slow subscription delivers it.
        if index == 2:
            bag.write(topic, log_ns, replace(bag.camera_info(log_ns, camera), **changes))

    return write


@pytest.mark.parametrize(
    ("name", "topic"), [("a.bag", "/cam/camera_info"), ("a.mcap", "/cam/camera_info"), ("a.mcap", "/info")]
)
def test_camera_info_applies_from_the_first_frame(
    camera_bag, replayed, pictures, policy, actions_on, name, topic
):
    path = camera_bag(pictures[:5], name, more=publishing(LENS, topic))
    cropped = actions_on(pictures[:5])
    policy.use_camera(LENS)
    result = replayed(path)
    assert result.summary["calibration"] == topic
    assert result.actions == pytest.approx(actions_on(pictures[:5]))
    assert result.actions != cropped
    assert replayed(path, use_camera_info=False).actions == cropped


def test_rectified_frames_are_not_undistorted_twice(camera_bag, replayed, pictures, policy, actions_on):
    projection = np.array([60.0, 0, 64, 0, 0, 60, 48, 0, 0, 0, 1, 0])
    path = camera_bag(pictures[:5], topic="/cam/image_rect_color", more=publishing(LENS, p=projection))
    policy.use_camera(CameraModel(128, 96, 60, 60, 64, 48))
    assert replayed(path).actions == pytest.approx(actions_on(pictures[:5]))


def test_another_cameras_info_is_left_alone(camera_bag, replayed, pictures):
    def other_camera(bag, index, log_ns, image):
        bag.write("/rear/image", log_ns, image)
        bag.write("/rear/camera_info", log_ns, bag.camera_info(log_ns, LENS))

    path = camera_bag(pictures[:2], more=other_camera)
    assert replayed(path, topic="/cam/image").summary["calibration"] is None


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"k": np.zeros(9)}, "not calibrated"),
        ({"width": 170}, "aspect"),
        ({"distortion_model": "ftheta"}, "ftheta"),
    ],
)
def test_unusable_camera_info_is_refused_with_the_reason(camera_bag, replayed, pictures, changes, note):
    result = replayed(camera_bag(pictures[:5], more=publishing(LENS, **changes)))
    assert result.summary["calibration"] is None
    assert note in result.notes


def test_a_file_replaces_camera_info_and_must_fit(
    camera_bag, replayed, pictures, policy, actions_on, tmp_path
):
    path, file = camera_bag(pictures[:5], more=publishing(LENS)), tmp_path / "camera.yaml"
    text = (
        "image_width: 64\nimage_height: 48\ndistortion_model: plumb_bob\n"
        "camera_matrix: {rows: 3, cols: 3, data: [50, 0, 32, 0, 50, 24, 0, 0, 1]}\n"
        "distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}\n"
    )
    file.write_text(text)
    policy.use_camera(CameraModel(64, 48, 50, 50, 32, 24))
    assert replayed(path, camera=file).actions == actions_on(pictures[:5])
    file.write_text(text.replace("image_height: 48", "image_height: 36"))
    with pytest.raises(CalibrationError, match="aspect"):
        replayed(path, camera=file)
    assert not (tmp_path / "out1").exists()
