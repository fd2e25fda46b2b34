from dataclasses import astuple

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from acci_calibration.camera import CameraModel
from acci_calibration.errors import CalibrationError
from acci_calibration.files import read_camera, write_camera
from acci_calibration.mapping import FrameMap, TrainingCamera


@st.composite
def cameras(draw):
    """Lenses whose distortion does not fold inside the picture."""
    width, height = draw(st.integers(64, 2000)), draw(st.integers(64, 2000))
    fx = max(width, height) * draw(st.floats(0.8, 3))
    fy, cx, cy = (size * draw(st.floats(0.9, 1.1)) for size in (fx, width / 2, height / 2))
    count = draw(st.sampled_from([4, 5, 8, 12, 14]))
    # A last coefficient of zero would be read as padding.
    distortion = [draw(st.floats(-0.01, 0.01)) for _ in range(count - 1)] + [draw(st.floats(1e-9, 0.01))]
    return CameraModel(width, height, fx, fy, cx, cy, tuple(distortion), fisheye=count == 4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cameras")


@given(camera=cameras(), name=st.sampled_from(["camera", "no", "1e3", "left: #1", "caméra"]))
def test_what_is_written_reads_back_equal_here_and_as_yaml_1_1(folder, camera, name):
    write_camera(camera, folder / "camera.yaml", name)
    assert read_camera(folder / "camera.yaml") == camera
    text = (folder / "camera.yaml").read_text()
    older = YAML(typ="safe").load(f"%YAML 1.1\n---\n{text}")
    assert (older["camera_name"], tuple(older["distortion_coefficients"]["data"])) == (
        name,
        camera.distortion,
    )
    assert "e-" not in text


@given(camera=cameras(), suffix=st.sampled_from(["yml", "xml", "json"]))
def test_what_opencv_writes_reads_back_equal(folder, camera, suffix):
    storage = cv2.FileStorage(str(folder / f"camera.{suffix}"), cv2.FILE_STORAGE_WRITE)
    sizes = {"width": camera.width, "height": camera.height, "fisheye": int(camera.fisheye)}
    for key, value in {"K": camera.matrix, "D": np.array([camera.distortion]), **sizes}.items():
        storage.write(key, value)
    storage.release()
    read = read_camera(folder / f"camera.{suffix}")
    assert np.hstack(astuple(read)) == pytest.approx(np.hstack(astuple(camera)), rel=1e-12)


@given(camera=cameras(), place=st.tuples(st.floats(0, 1), st.floats(0, 1)), factor=st.integers(1, 4))
def test_a_pixels_ray_lands_on_it_again_at_any_scale(camera, place, factor):
    pixel = np.multiply([place], camera.size)
    larger = camera.scaled_to((factor * camera.width, factor * camera.height))
    assert larger.project(camera.unproject(pixel)) == pytest.approx((pixel + 0.5) * factor - 0.5, abs=1e-4)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=6, max_size=6))
def test_any_numbers_give_a_map_or_are_refused(numbers):
    fx, fy, cx, cy, k1, k2 = numbers
    try:
        camera = CameraModel(32, 24, abs(fx), abs(fy), cx, cy, (k1, k2, 0, 0, 0))
        frame_map = FrameMap(TrainingCamera(8, 8, 45), (32, 24), camera)
    except CalibrationError:
        return
    assert frame_map(np.zeros((24, 32, 3), np.uint8)).shape == (8, 8, 3)
    assert 0 <= frame_map.missing <= 1
