import re
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image

from acci_calibration.boards.board import Board
from acci_calibration.boards.printing import to_pdf, to_png, to_svg
from acci_calibration.boards.search import find_views
from acci_calibration.boards.sheet import lay_out


def test_a_printed_chessboard_has_squares_of_the_stated_size(robot_acci, tmp_path):
    robot_acci("calibrate", "board", "--size", "7x4", "--square", "0.03", "--out", tmp_path / "board.png")
    with Image.open(tmp_path / "board.png") as picture:
        (view,) = find_views([("board", np.array(picture))], Board((7, 4), 0.03)).views
        metres = np.ptp(view.pixels, axis=0) / picture.info["dpi"] * 0.0254
    assert metres == pytest.approx((0.18, 0.09), abs=1e-4)


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("size", [(8, 6), (7, 5)])
def test_the_charuco_pattern_is_opencvs(size, legacy):
    sheet = lay_out(Board(size, 0.024, charuco=True), dictionary="DICT_4X4_50", legacy=legacy)
    picture = cv2.imdecode(np.frombuffer(to_png(sheet), np.uint8), cv2.IMREAD_GRAYSCALE)
    pattern = cv2.aruco.CharucoBoard(size, 1, 0.75, cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))
    pattern.setLegacyPattern(legacy)
    expected = pattern.generateImage((240 * size[0], 240 * size[1]))
    top, left = np.subtract(picture.shape, expected.shape) // 2
    assert np.array_equal(picture[top:-top, left:-left], expected)


def test_pdf_and_svg_pages_are_the_smallest_paper_that_fits():
    sheet = lay_out(Board((6, 9), 0.035))
    svg = ElementTree.fromstring(to_svg(sheet))
    assert (svg.get("width"), svg.get("height"), svg.get("viewBox")) == ("297mm", "420mm", "0 0 297 420")
    points = re.search(rb"MediaBox \[0 0 (\S+) (\S+)\]", to_pdf(sheet)).groups()
    assert [float(side) / 72 * 25.4 for side in points] == pytest.approx([297, 420])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--square 25", "in metres"),
        ("--size 9by6", "as in 9x6"),
        ("--square 0.04 --paper a4", "too large for A4"),
        ("--board charuco --size 12x10 --dictionary 4x4_50", "needs 60 markers"),
    ],
)
def test_a_board_that_cannot_be_printed_is_refused(robot_acci, tmp_path, options, cause):
    assert (
        cause
        in robot_acci("calibrate", "board", *options.split(), "--out", tmp_path / "b.pdf", fails=True).stderr
    )
    assert not list(tmp_path.iterdir())
