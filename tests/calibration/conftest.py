from functools import cache
from itertools import islice

import cv2
import numpy as np
import pytest

from acci_calibration.camera import CameraModel
from acci_calibration.simulated import SimulatedCamera, varied_poses

SQUARE_PIXELS = 64


@pytest.fixture(scope="session")
def webcam():
    return CameraModel(640, 480, 520.0, 523.0, 327.0, 233.0, (-0.28, 0.09, 0.001, -0.0005, 0.0))


@pytest.fixture(scope="session")
def photograph():
    """Photographs a board through a lens. OpenCV draws the ChArUco boards, not the code under test."""
    simulate = cache(SimulatedCamera)

    def draw(board, dictionary, marker, legacy):
        columns, rows = board.squares
        if board.charuco:
            pattern = cv2.aruco.CharucoBoard(
                board.size, 1, marker, cv2.aruco.getPredefinedDictionary(dictionary)
            )
            pattern.setLegacyPattern(legacy)
            sheet = pattern.generateImage((columns * SQUARE_PIXELS, rows * SQUARE_PIXELS))
        else:
            sheet = np.kron(np.indices((rows, columns)).sum(axis=0) % 2, np.full((SQUARE_PIXELS,) * 2, 255))
        return cv2.blur(np.pad(sheet.astype(np.uint8), SQUARE_PIXELS, constant_values=255), (3, 3))

    def take(camera, board, poses, dictionary=cv2.aruco.DICT_5X5_100, marker=0.75, legacy=False):
        if isinstance(poses, int):
            poses = islice(varied_poses(camera, board), poses)
        sheet, random = draw(board, dictionary, marker, legacy), np.random.default_rng(0)
        photos = [simulate(camera).photograph(sheet, SQUARE_PIXELS / board.square, pose) for pose in poses]
        noisy = [
            cv2.GaussianBlur(photo, (0, 0), 0.6) * 0.8 + random.normal(20, 1.5, photo.shape)
            for photo in photos
        ]
        return [(f"{index:02}.png", photo.astype(np.uint8)) for index, photo in enumerate(noisy)]

    return take
