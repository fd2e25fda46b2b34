import math

import cv2
import numpy as np
import pytest

from acci_calibration.camera import CameraModel
from acci_calibration.errors import CalibrationError
from acci_calibration.files import write_camera
from acci_calibration.simulated import SimulatedCamera
from acci_deploy import Policy

FOCAL = 320 / math.tan(math.radians(22.5))


def test_a_calibrated_frame_reaches_the_encoder_as_the_ideal_one_does(example_bundle, webcam, tmp_path):
    ideal = cv2.resize(np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8), (640, 640))
    real = SimulatedCamera(webcam).film(ideal, CameraModel(640, 640, FOCAL, FOCAL, 319.5, 319.5).matrix)
    write_camera(webcam.scaled_to((320, 240)), tmp_path / "camera.yaml")
    policy = Policy.load(example_bundle, camera=tmp_path / "camera.yaml")
    calibrated = policy.step(real).frame.astype(int)
    policy.use_camera(None)
    expected = policy.step(ideal).frame
    assert np.abs(calibrated - expected)[1:-1, 1:-1].max() <= 2
    assert np.abs(policy.step(real).frame.astype(int) - expected).mean() > 10


def test_a_narrow_lens_is_reported_once(example_bundle, caplog):
    narrow = CameraModel(640, 480, FOCAL, FOCAL, 319.5, 239.5)
    policy = Policy.load(example_bundle, camera=narrow)
    for size in (480, 640), (240, 320):
        policy.use_camera(narrow)
        policy.step(np.zeros((*size, 3), np.uint8))
    assert policy.missing_view == pytest.approx(0.25)
    assert caplog.text.count("25% of that view is missing") == 1


def test_frames_of_another_aspect_are_refused(example_bundle, webcam):
    with pytest.raises(CalibrationError, match="640x480 and the frames are 1280x720"):
        Policy.load(example_bundle, camera=webcam).step(np.zeros((720, 1280, 3), np.uint8))
