import cv2
import numpy as np
import pytest

from acci_calibration.camera import CameraModel
from acci_calibration.errors import CalibrationError
from acci_calibration.files import read_camera

OST = """# oST version 5.0 parameters
[image]
width
640
height
480
[narrow_stereo/left]
camera matrix
520 0 327
0 523 233
0 0 1
distortion
-0.28 0.09 1e-3 -5E-04 0
"""
CAMCHAIN = """cam0:
  camera_model: pinhole
  intrinsics: [520, 523, 327, 233]
  distortion_model: radtan
  distortion_coeffs: [-0.28, 0.09, 1e-3, -0.0005]
  resolution: [640, 480]
cam1:
  T_cn_cnm1: [[1, 0, 0, -0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
  camera_model: pinhole
  intrinsics: [190, 191, 254, 256]
  distortion_model: equidistant
  distortion_coeffs: [0.003, 0.001, -0.002, 0.0002]
  resolution: [512, 512]
cam2:
  camera_model: omni
  intrinsics: [0.9, 800, 800, 320, 240]
  distortion_model: radtan
  distortion_coeffs: [-0.3, 0.1, 0, 0]
  resolution: [640, 480]
"""
ECHO = """height: 480
width: 640
distortion_model: plumb_bob
d: [-0.28, 0.09, 0.001, -0.0005, 0.0]
k: [520.0, 0.0, 327.0, 0.0, 523.0, 233.0, 0.0, 0.0, 1.0]
binning_x: 0
roi: {x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}
---
"""
ASL = """resolution: [640, 480]
camera_model: pinhole
intrinsics: [520, 523, 327, 233] #fu, fv, cu, cv
distortion_model: radial-tangential
distortion_coefficients: [-0.28, 0.09, 0.001, -0.0005]
"""
XML = """
<camera><size>640 480</size>
<note>a</note><note>b</note><D>-0.28 0.09 1e-3 -5e-4 0</D>
<K><data>
520 0 327
0 523 233
0 0 1</data></K></camera>
"""
NESTED_LISTS = """{"mtx": [[520, 0, 327], [0, 523, 233], [0, 0, 1]],
"dist": [[-0.28, 0.09, 0.001, -0.0005, 0]], "image_size": [640, 480]}"""


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "caméra 1.txt").write_bytes(text.encode(encoding))
        return tmp_path / "caméra 1.txt"

    return save


def save_with_opencv(path, **entries):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in entries.items():
        storage.write(key, value)
    storage.release()
    return path


@pytest.mark.parametrize(
    ("name", "model", "size", "fx", "cx"),
    [
        ("ros_usb_cam.yaml", "plumb_bob", (640, 480), 438.783, 305.593),
        ("ros_depthai_left.yaml", "plumb_bob", (1280, 720), 800.404, 638.371),
        ("ros_depthai_color.yaml", "rational_polynomial", (1280, 720), 1479.459, 950.694),
        ("ros_rovio_euroc_cam0.yaml", "plumb_bob", (752, 480), 458.654, 367.215),
        ("ros_rovio_equidist.yaml", "equidistant", (752, 480), 470.349, 369.154),
        ("ros_zed_rational.yaml", "rational_polynomial", (640, 360), 267.440, 317.865),
        ("ost_nicla.yaml", "plumb_bob", (320, 240), 416.651, 166.125),
        ("ost_nicla.txt", "plumb_bob", (320, 240), 416.651, 166.125),
        ("ini_calib5.ini", "plumb_bob", (640, 480), 369.345, 320.739),
        ("ini_calib8.ini", "rational_polynomial", (640, 480), 369.345, 320.739),
        ("../boards/opencv_left/left_intrinsics.yml", "plumb_bob", (640, 480), 535.916, 342.283),
    ],
)
def test_public_files(public_data, caplog, name, model, size, fx, cx):
    camera = read_camera(public_data / "calibration" / name)
    assert (camera.distortion_model, camera.size) == (model, size)
    assert (camera.fx, camera.cx) == pytest.approx((fx, cx), abs=1e-3)
    assert ("far off centre" in caplog.text) == (name == "ros_depthai_color.yaml")


def test_the_public_stereo_file_needs_a_name_and_a_size(public_data):
    path = public_data / "calibration" / "opencv_stereo_intrinsics.yml"
    with pytest.raises(CalibrationError, match=r"(?s)2 cameras: M1, M2.*--image-size"):
        read_camera(path)
    camera = read_camera(path, "M1", (640, 480))
    assert (camera.fx, camera.cx) == pytest.approx((534.803, 335.686), abs=1e-3)


@pytest.mark.parametrize(
    "text", [OST, ECHO, ECHO + "k: [520.", XML, ASL, NESTED_LISTS, CAMCHAIN.partition("cam1")[0]]
)
@pytest.mark.parametrize(
    ("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
def test_each_format_gives_the_same_camera(saved, webcam, text, newline, encoding):
    assert read_camera(saved(text.replace("\n", newline), encoding)) == webcam


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
@pytest.mark.parametrize(
    "keys",
    [
        "camera_matrix distortion_coefficients image_width image_height",
        "cameraMatrix distCoeffs imageWidth imageHeight",
        "Camera_Matrix Distortion_Coefficients image_Width image_Height",
        "K D width height",
    ],
)
def test_opencv_files_under_the_usual_keys(tmp_path, webcam, suffix, keys):
    entries = dict(zip(keys.split(), (webcam.matrix, np.array([webcam.distortion]).T, 640, 480)))
    assert read_camera(save_with_opencv(tmp_path / f"camera.{suffix}", **entries)) == webcam


def test_each_of_a_stereo_pair_has_its_own_distortion(tmp_path, webcam):
    pair = {
        "M1": 2 * webcam.matrix,
        "D1": np.ones((1, 5)),
        "M2": webcam.matrix,
        "D2": np.array([webcam.distortion]),
    }
    path = save_with_opencv(tmp_path / "pair.xml", **pair)
    assert read_camera(f"{path}:M2", size=(640, 480)) == webcam


def test_four_unlabelled_coefficients_are_not_guessed_at(tmp_path, webcam):
    entries = {"K": webcam.matrix, "D": np.full((4, 1), 0.01), "width": 640, "height": 480}
    with pytest.raises(CalibrationError, match="does not say which"):
        read_camera(save_with_opencv(tmp_path / "unlabelled.yml", **entries))
    assert read_camera(save_with_opencv(tmp_path / "labelled.yml", **entries, fisheye_model=1)).fisheye


def test_a_camchain_with_several_cameras(saved):
    path = saved(CAMCHAIN)
    assert read_camera(f"{path}:cam1") == CameraModel(
        512, 512, 190, 191, 254, 256, (0.003, 0.001, -0.002, 0.0002), True
    )
    for name, cause in [(None, "3 cameras: cam0, cam1, cam2"), ("cam2", "'omni' is not"), ("x", "only cam0")]:
        with pytest.raises(CalibrationError, match=cause):
            read_camera(path, name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no camera matrix"),
        ("a: [1, 2", "not valid YAML"),
        ("<opencv_storage>", "not valid XML"),
        (ECHO.replace("520.0", "0"), "uncalibrated"),
        (ECHO.replace("520.0", "wide"), r"must be numbers, not 'wide' \(line 5\)"),
        (ECHO.replace("binning_x: 0", "binning_x: nan"), r"must be numbers.*\(line 6\)"),
        (ECHO.replace("\nd:", "\nother:"), "no distortion_coefficients"),
        (ECHO.replace("480", "480.5"), "whole numbers.*line"),
        (ECHO.replace("640", "640000"), "limit of 8192"),
        (ECHO.replace("---", "width: 320"), "width a second time, at line 8"),
        (ASL.replace("-0.28, 0.09, 0.001, -0.0005", "-0,28, 0,09, 0, 0"), r"\(line 5\).*not a comma"),
        (OST.replace("0 0 1\n", ""), r"9 numbers, not 6 \(line 9\)"),
        (ASL.replace("[-0.28, 0.09, 0.001, -0.0005]", "{k1: .1, k2: .2, k3: 0, p1: 0}"), r"'k1' \(line 5\)"),
        (OST[:-14], r"only 2 distortion coefficients \(line 13\)"),
        (OST.replace("0.09", "0,09"), r"'0,09' \(line 13\)"),
        (XML.replace("233", "233;"), r"'233;' \(line 6\)"),
        (f"<a><rig><_>{XML}</_><_>{XML}</_></rig></a>", "2 cameras: rig0.camera, rig1.camera"),
        ("<a>" * 100, "32 levels"),
        ('<!DOCTYPE a [\n<!ENTITY b "ccc">]><a>&b;</a>', "entity at line 2"),
        ("a: &a [*a]", "its own anchor"),
        (OST + OST.replace("left", "right"), "narrow_stereo/left, narrow_stereo/right"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(saved, text, cause):
    with pytest.raises(CalibrationError, match=f"caméra 1.txt: .*{cause}"):
        read_camera(saved(text))


def test_convert_rescales_and_keeps_what_exists(robot_acci, saved, tmp_path, webcam):
    command = "calibrate", "convert", f"{saved(CAMCHAIN)}:cam0", "--out", tmp_path / "ros.yaml"
    robot_acci(*command, "--resize", "320x240")
    assert "--overwrite" in robot_acci(*command, fails=True).stderr
    assert read_camera(tmp_path / "ros.yaml") == webcam.scaled_to((320, 240))
