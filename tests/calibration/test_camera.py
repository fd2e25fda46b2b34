import numpy as np
import pytest

from acci_calibration.camera import CameraModel
from acci_calibration.errors import CalibrationError

K = [500, 0, 319.5, 0, 500, 239.5, 0, 0, 1]


def from_info(model="plumb_bob", d=(), k=K, **options):
    return CameraModel.from_camera_info(640, 480, model, d, k, **options)


@pytest.mark.parametrize("k", [np.zeros(9), np.eye(3)])
def test_an_uncalibrated_camera_has_no_model(k):
    assert from_info("", k=k) is None


def test_padding_and_labels_do_not_change_the_model():
    plain = from_info(d=[-0.2, 0.1, 0, 0, 0])
    assert (
        len(
            {
                plain,
                from_info("radtan", [-0.2, 0.1, 0, 0]),
                from_info("rational_polynomial", [-0.2, 0.1] + [0] * 6),
            }
        )
        == 1
    )
    assert from_info("equidistant", [0.1, 0.2, 0.3, 0.4, 0]).distortion == (0.1, 0.2, 0.3, 0.4)


def test_binning_and_a_region_of_interest_describe_the_published_frame():
    camera = from_info(binning=(2, 2), roi=(100, 40, 400, 400))
    assert (camera.size, camera.fx, camera.cx, camera.cy) == ((200, 200), 250, 109.5, 99.5)


@pytest.mark.parametrize("size", [(320, 240), (1280, 960), (427, 320)])
def test_rescaling_keeps_a_centred_principal_point_centred(size):
    camera = from_info().scaled_to(size)
    assert (camera.cx, camera.cy) == pytest.approx(((size[0] - 1) / 2, (size[1] - 1) / 2))
    assert camera.fy == pytest.approx(500 * size[1] / 480)


@pytest.mark.parametrize("size", [(1280, 720), (480, 640), (648, 480)])
def test_another_aspect_is_refused(size):
    with pytest.raises(CalibrationError, match="aspect differs"):
        from_info().scaled_to(size)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"model": "fov", "d": [0.9]}, "'fov' is not supported"),
        ({"model": "equidistant", "d": [0.1] * 5}, "a fisheye has 4"),
        ({"d": [np.nan]}, "NaN"),
        ({"k": np.reshape(K, (3, 3)).T}, "transposed"),
        ({"k": K[:8]}, "9 numbers"),
    ],
)
def test_a_bad_calibration_is_refused(fields, cause):
    with pytest.raises(CalibrationError, match=cause):
        from_info(**fields)


@pytest.mark.parametrize("model", ["plumb_bob", "equidistant"])
def test_unproject_inverts_project_up_to_the_corners(model):
    camera, pixels = from_info(model, [-0.25, 0.09, 0.002, 0.001]), np.array([[0, 0], [639, 479], [300.0, 9]])
    assert camera.project(camera.unproject(pixels)) == pytest.approx(pixels, abs=1e-5)
