import json
import math

import cv2
import numpy as np
import pytest

from acci_calibration.boards.board import Board
from acci_calibration.boards.search import find_views
from acci_calibration.camera import CameraModel
from acci_calibration.files import write_camera
from acci_calibration.pose import Pose, camera_factors
from acci_deploy.bundle import Bundle
from acci_deploy.calibrate.placement import measure_placement
from acci_deploy.errors import UserError
from acci_deploy.recordings.writer import write_bag

CHESSBOARD, CHARUCO = Board((7, 4), 0.12), Board((6, 4), 0.24, charuco=True)
# At the origin of the cart-pole's world, with its printed side towards the camera at y = -3.
UPRIGHT = Pose(np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]), np.zeros(3))


@pytest.fixture(scope="module")
def manifest(example_bundle):
    """The example's, with ranges that do not depend on how its training went."""
    manifest = Bundle.open(example_bundle).manifest
    limits = {"camera.horizontal": 0.1, "camera.vertical": 0.1, "camera.distance": 0.2, "camera.roll": 3}
    factors = [
        factor.model_copy(update={"low": [-limits[factor.name]], "high": [limits[factor.name]]})
        for factor in manifest.factors
        if factor.name in limits
    ]
    return manifest.model_copy(update={"factors": factors})


@pytest.fixture(scope="module")
def shoot(manifest, photograph, webcam):
    """A photo from where training puts the camera for those factors."""
    pytest.importorskip("mujoco")
    from acci_train.tasks.camera import move_camera

    def take(board, factors, turns=(0, 0), placed=UPRIGHT):
        (position,), (rotation,) = move_camera(manifest.camera, np.array([factors], float), np.array([turns]))
        return photograph(webcam, board, [Pose(rotation, position).inverse() @ placed])[0]

    return take


@pytest.fixture(scope="module")
def measure(manifest, webcam):
    return lambda board, photo, camera=webcam, **place: measure_placement(
        manifest, camera, board, find_views([photo], board).views[0], **place
    )


def assert_factors(values, expected):
    assert (np.abs(np.subtract(values, expected)) < (0.003, 0.003, 0.01, 0.15)).all(), values


def test_signs_are_right_up_back_and_clockwise():
    moved = Pose(cv2.Rodrigues(np.array([0, 0, math.radians(4)]))[0], np.array([0.1, -0.2, -0.3]))
    assert list(camera_factors(moved, 3).values()) == pytest.approx([0.1, 0.2, 0.3, 4])


@pytest.mark.parametrize("board", [CHESSBOARD, CHARUCO])
@pytest.mark.parametrize(
    ("factors", "turns", "moves"),
    [
        ((0.03, -0.05, 0.1, 1), (0, 0), []),
        ((0.24, 0, 0, -5), (0, 0), ["cm left", "° clockwise"]),
        ((-0.3, 0.2, -0.4, 6), (-3, 2), ["cm right", "cm down", "cm back", "° anticlockwise"]),
        ((0, -0.15, 0.3, 0), (0, 0), ["cm up", "cm forward"]),
    ],
)
def test_the_factors_and_the_moves_that_undo_them(shoot, measure, board, factors, turns, moves):
    placement = measure(board, shoot(board, factors, turns))
    assert_factors([factor.value for factor in placement.factors], factors)
    assert [move.lstrip("rol 0123456789.") for move in placement.moves] == moves
    assert not placement.notes


def test_a_board_may_lean_back_at_another_place(shoot, measure):
    leaning = Pose(np.array([[1, 0, 0], [0, -0.6, 0.8], [0, -0.8, -0.6]]), np.array([0.1, -1.3, -0.3]))
    photo = shoot(CHESSBOARD, (0.15, 0, 0, 2), placed=leaning)
    placement = measure(CHESSBOARD, photo, at=(0.1, -1.3, -0.3), facing=(0, -4, 3), up=(0, 0, 1))
    assert_factors([factor.value for factor in placement.factors], (0.15, 0, 0, 2))
    assert placement.position == pytest.approx((0.15, -3, 0), abs=0.005)
    with pytest.raises(UserError, match="Check --facing"):
        measure(CHESSBOARD, photo, facing=(0, 1, 0))


def test_markers_reveal_a_camera_that_is_upside_down(shoot, measure):
    roll = measure(CHARUCO, shoot(CHARUCO, (0, 0, 0, 180))).factors[3]
    assert abs(roll.value) == pytest.approx(180, abs=0.2)
    assert roll.uncertainty < 0.2


def test_a_swapped_size_and_a_slanted_view_are_pointed_out(shoot, measure):
    assert "try --size 7x4" in measure(Board((4, 7), 0.12), shoot(CHESSBOARD, (0, 0, 0, 0))).notes[0]
    assert "20° off" in measure(CHESSBOARD, shoot(CHESSBOARD, (0, 0, 0, 0), (20, 0))).notes[0]


def test_another_cameras_calibration_is_refused(shoot, measure):
    photo = shoot(CHESSBOARD, (0, 0, -1.8, 0), (20, 0))
    with pytest.raises(UserError, match="this camera's"):
        measure(CHESSBOARD, photo, CameraModel(640, 480, 1500, 1500, 320, 240))


def test_the_command_reads_a_photo_or_the_end_of_a_bag(robot_acci, example_bundle, shoot, webcam, tmp_path):
    before, after = (shoot(CHESSBOARD, (right, 0, 0, 0))[1] for right in (0.5, 0.498))
    cv2.imwrite(str(tmp_path / "photo.png"), before)
    write_camera(webcam.scaled_to((1280, 960)), tmp_path / "camera.yaml")
    with write_bag(tmp_path / "aim.mcap") as bag:
        bag.write("/camera_info", 1, bag.camera_info(1, webcam))
        for stamp, photo in enumerate([shoot(CHESSBOARD, (0, 0, 0, 0))[1], before, after], 1):
            bag.write("/image_raw", stamp, bag.image(stamp, np.dstack([photo] * 3)))
    command = "calibrate", "pose", "--bundle", example_bundle, "--size", "7x4", "--square", "0.12"

    assert "--camera" in robot_acci(*command, tmp_path / "photo.png", fails=True).stderr
    assert (
        "50 cm left"
        in robot_acci(*command, tmp_path / "photo.png", "--camera", tmp_path / "camera.yaml").stdout
    )
    result = json.loads(robot_acci(*command, tmp_path / "aim.mcap", "--json").stdout)
    assert result["picture"] == "frame 2"
    assert "moved between pictures" in result["notes"][0]
    assert result["factors"][0]["value"] == pytest.approx(0.498, abs=0.001)
