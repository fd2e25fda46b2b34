import cv2
import numpy as np
import pytest

from acci_calibration.boards.board import Board, View
from acci_calibration.boards.search import find_views
from acci_calibration.camera import CameraModel
from acci_calibration.errors import CalibrationError
from acci_calibration.files import read_camera
from acci_calibration.intrinsics.fit import calibrate
from acci_calibration.pose import Pose
from acci_deploy.recordings.writer import write_bag

CHESSBOARD, CHARUCO = Board((9, 6), 0.025), Board((8, 6), 0.03, charuco=True)
OPTIONS = "--board", "chessboard", "--size", "9x6", "--square", "0.025"
FISHEYE = CameraModel(640, 480, 310.0, 311.0, 315.0, 244.0, (-0.02, 0.01, 0.0, 0.0), fisheye=True)


@pytest.fixture(scope="module")
def photos(photograph, webcam):
    return photograph(webcam, CHESSBOARD, 12)


@pytest.fixture(scope="module")
def views(photos):
    return find_views(photos, CHESSBOARD).views


def assert_close(found, true, pixels=1.5):
    """Rays through the middle of the picture land where the true lens puts them."""
    grid = np.mgrid[0.2:0.8:5j, 0.2:0.8:5j].T * true.size
    assert np.abs(found.project(true.unproject(grid)) - grid).max() < pixels


def test_the_public_photos_give_the_published_camera(robot_acci, public_data, tmp_path):
    folder = public_data / "boards" / "opencv_left"
    report = robot_acci("calibrate", "intrinsics", folder, *OPTIONS, "--out", tmp_path / "left.yaml").stdout
    camera = read_camera(tmp_path / "left.yaml")
    assert (camera.fx, camera.fy, camera.cx, camera.cy) == pytest.approx(
        (535.9, 535.9, 342.3, 235.6), rel=0.01
    )
    assert "13 of 13" in report
    assert float(report.partition("RMS error ")[2].split()[0]) <= 0.39


@pytest.mark.parametrize("lens", ["pinhole", "rational"])
def test_a_chessboard_recovers_the_lens(views, webcam, lens):
    solution = calibrate(views, webcam.size, lens).solution
    assert_close(solution.camera, webcam)
    assert solution.rms < 0.15


def test_a_fisheye_is_recovered(photograph):
    views = find_views(photograph(FISHEYE, CHESSBOARD, 12), CHESSBOARD).views
    solution = calibrate(views, FISHEYE.size, "fisheye").solution
    assert_close(solution.camera, FISHEYE)
    assert (solution.uncertainty() < 1).all()


def test_the_uncertainty_is_the_scatter_of_repeated_fits(views, webcam):
    random = np.random.default_rng(0)
    repeats = [
        calibrate([View(v.name, v.points, random.normal(v.pixels, 0.4)) for v in views], webcam.size).solution
        for _ in range(25)
    ]
    scatter = np.std([(s.camera.fx, s.camera.fy, s.camera.cx, s.camera.cy) for s in repeats], axis=0)
    assert repeats[0].uncertainty() == pytest.approx(scatter, rel=0.4)


@pytest.mark.parametrize(
    ("size", "pattern"),
    [
        ((8, 6), {}),
        ((8, 6), {"legacy": True, "dictionary": cv2.aruco.DICT_4X4_50}),
        ((7, 6), {"legacy": True, "dictionary": cv2.aruco.DICT_APRILTAG_25h9}),
        ((5, 7), {"marker": 0.625, "dictionary": cv2.aruco.DICT_6X6_250}),
    ],
)
def test_a_partly_hidden_charuco_board_needs_only_its_size(photograph, webcam, size, pattern):
    board = Board(size, 0.03, charuco=True)
    photos = photograph(webcam, board, 14, **pattern)
    for _, photo in photos[::2]:
        photo[200:260, 280:360] = 90
    assert_close(calibrate(find_views(photos, board).views, webcam.size).solution.camera, webcam, pixels=3)


def test_a_bent_board_is_dropped(views, webcam):
    bent = View("bent", views[0].points, views[0].pixels + 15 + 3 * np.sin(views[0].points[:, :1] * 40))
    calibration = calibrate([*views, bent], webcam.size)
    assert list(calibration.outliers) == ["bent"]
    assert_close(calibration.solution.camera, webcam)


def test_few_repeated_or_untilted_views_are_refused(views, photograph, webcam):
    poses = [Pose(np.eye(3), np.array([x, y, 0.6])) for x in (-0.1, 0, 0.1) for y in (-0.08, 0.08)]
    flat = find_views(photograph(webcam, CHESSBOARD, poses), CHESSBOARD).views
    for poor, cause in [(views[:3], "Too few"), (views[:2] * 10, "2 position"), (flat, "too similar")]:
        with pytest.raises(CalibrationError, match=cause):
            calibrate(poor, webcam.size)


@pytest.mark.parametrize("size", [(10, 7), (8, 6), (5, 4)])
def test_a_wrong_chessboard_size_is_corrected(photos, size):
    with pytest.raises(CalibrationError, match="Try --size 9x6"):
        find_views(photos[:2], Board(size, 0.025))


def test_a_swapped_chessboard_size_gives_the_same_camera(photos, webcam):
    assert_close(
        calibrate(find_views(photos, Board((6, 9), 0.025)).views, webcam.size).solution.camera, webcam
    )


@pytest.mark.parametrize("size", [(6, 8), (7, 5), (8, 5), (9, 7)])
def test_a_wrong_or_swapped_charuco_size_is_corrected(photograph, webcam, size):
    with pytest.raises(CalibrationError, match="Try --size 8x6"):
        find_views(photograph(webcam, CHARUCO, 2), Board(size, 0.03, charuco=True))


def test_the_wrong_kind_of_board_is_named(photos):
    with pytest.raises(CalibrationError, match="use --board chessboard"):
        find_views(photos[:1], CHARUCO)


@pytest.mark.parametrize("source", ["photos é", "film.avi", "drive.bag", "ros2_bag"])
def test_photos_videos_and_bags_calibrate_alike(robot_acci, photos, webcam, tmp_path, source):
    path = tmp_path / source
    frames = [np.dstack([photo] * 3) for _, photo in photos for _ in range(3)]
    if source == "film.avi":
        video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, webcam.size)
        for frame in frames:
            video.write(frame)
        video.release()
    elif "bag" in source:
        with write_bag(path, compress=False) as bag:
            for stamp, frame in enumerate(frames, 1):
                bag.write("/image_raw", stamp, bag.image(stamp, frame))
    else:
        path.mkdir()
        (path / "empty.jpg").touch()
        for name, photo in [*photos, ("large.PNG", cv2.pyrUp(photos[0][1]))]:
            (path / name).write_bytes(cv2.imencode(".png", photo)[1])
    result = robot_acci("calibrate", "intrinsics", path, *OPTIONS, "--out", tmp_path / "camera.yaml")
    assert_close(read_camera(tmp_path / "camera.yaml"), webcam)
    assert cv2.imread(str(tmp_path / "camera_coverage.png")).shape == (720, 960, 3)
    assert ("different size: large.PNG" in result.stdout) == (source == "photos é")


def test_a_refusal_writes_nothing(robot_acci, photos, tmp_path):
    cv2.imwrite(str(tmp_path / "only.png"), photos[0][1])
    result = robot_acci(
        "calibrate", "intrinsics", tmp_path, *OPTIONS, "--out", tmp_path / "c.yaml", fails=True
    )
    assert "Too few views" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["only.png"]
