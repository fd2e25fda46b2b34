import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acci_calibration.camera import CameraModel
from acci_calibration.mapping import FrameMap, TrainingCamera

TRAINING = TrainingCamera(64, 64, 45)
TANGENT = math.tan(math.radians(22.5))


def noise(width, height):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def pinhole(width, height, pixels_in_view):
    focal = pixels_in_view / 2 / TANGENT
    return CameraModel(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def worst_difference(first, second):
    return np.abs(first.astype(int) - second).max()


@pytest.mark.parametrize("size", [(64, 64), (128, 128), (640, 480), (480, 640), (1920, 1080)])
@pytest.mark.parametrize("training", [TRAINING, TrainingCamera(256, 256, 45)])
def test_without_a_calibration_the_centre_is_area_resized(size, training):
    frame, side = noise(*size), min(size)
    left, top = (size[0] - side) // 2, (size[1] - side) // 2
    centre = frame[top : top + side, left : left + side]
    expected = cv2.resize(centre, (training.width, training.height), interpolation=cv2.INTER_AREA)
    assert worst_difference(FrameMap(training, size)(frame), expected) <= 1


@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 255))
def test_a_flat_frame_of_any_size_stays_flat(width, height, level):
    frame_map = FrameMap(TRAINING, (width, height))
    assert frame_map.missing == 0
    assert worst_difference(frame_map(np.full((height, width, 3), level, np.uint8)), level) == 0


def test_a_wider_pinhole_is_cut_at_exact_pixel_edges():
    frame = noise(640, 480)
    expected = frame[80:400, 160:480].reshape(64, 5, 64, 5, 3).mean(axis=(1, 3))
    assert worst_difference(FrameMap(TRAINING, (640, 480), pinhole(640, 480, 320))(frame), expected) < 0.8


def test_a_hairline_is_equally_bright_wherever_it_falls():
    frame_map = FrameMap(TRAINING, (1280, 720), pinhole(1280, 720, 517))
    for row in range(300, 320):
        frame = np.zeros((720, 1280, 3), np.uint8)
        frame[row] = 255
        assert frame_map(frame)[:, 20, 0].sum() == pytest.approx(255 * 64 / 517, abs=1)


@pytest.mark.parametrize("fisheye", [False, True])
def test_it_agrees_with_supersampled_undistortion_by_opencv(webcam, fisheye):
    camera = replace(webcam, distortion=(-0.03, 0.01, 0, 0), fisheye=True) if fisheye else webcam
    frame = cv2.resize(noise(80, 60), (640, 480), interpolation=cv2.INTER_NEAREST)
    ideal = pinhole(1024, 1024, 1024)
    maps = (cv2.fisheye if fisheye else cv2).initUndistortRectifyMap(
        camera.matrix, np.array(camera.distortion), np.eye(3), ideal.matrix, ideal.size, cv2.CV_32FC1
    )
    expected = cv2.resize(cv2.remap(frame, *maps, cv2.INTER_NEAREST), (64, 64), interpolation=cv2.INTER_AREA)
    difference = np.abs(FrameMap(TRAINING, (640, 480), camera)(frame).astype(int) - expected)
    assert difference.mean() < 1.2
    assert difference.max() <= 12


def test_a_narrow_lens_is_padded_and_the_loss_is_measured():
    frame_map = FrameMap(TRAINING, (640, 480), pinhole(640, 480, 640))
    mapped = frame_map(np.full((480, 640, 3), 200, np.uint8))
    assert frame_map.missing == pytest.approx(0.25)
    assert (mapped[8:56] == 200).all()
    assert not mapped[:8].any() and not mapped[56:].any()


def test_a_region_of_interest_beside_the_optical_axis_is_still_seen():
    camera = replace(pinhole(640, 640, 640), width=160, height=640)
    assert FrameMap(TRAINING, camera.size, camera).missing == pytest.approx(0.75)


def test_a_polynomial_that_turns_back_draws_no_ghost():
    camera = replace(pinhole(640, 480, 1600), distortion=(-3.0, 0, 0, 0, 0))
    mapped = FrameMap(TRAINING, (640, 480), camera)(np.full((480, 640, 3), 200, np.uint8))
    assert (mapped[26:38, 26:38] == 200).all()
    assert not mapped[:10].any() and not mapped[:, -10:].any()


def test_strided_and_read_only_frames_map_alike_and_results_are_not_reused():
    frame_map, frame = FrameMap(TRAINING, (640, 480)), noise(640, 480)
    view = frame[..., ::-1]
    view.flags.writeable = False
    assert np.array_equal(frame_map(frame)[..., ::-1], frame_map(view))
