"""The map from a real camera's frames to the training camera's."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class TrainingCamera:
    """The ideal pinhole camera that a policy was trained on."""

    width: int
    height: int
    fovy_deg: float


class FrameMap:
    """Turns frames of one size into what the training camera would have seen."""

    def __init__(self, training: TrainingCamera, frame_size: tuple[int, int]) -> None:
        self.frame_size = width, height = frame_size
        self._size = training.width, training.height
        scale = min(width / training.width, height / training.height)
        kept_width, kept_height = (max(1, round(side * scale)) for side in self._size)
        left, top = (width - kept_width) // 2, (height - kept_height) // 2
        self._crop = np.s_[top : top + kept_height, left : left + kept_width]

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        return cv2.resize(rgb[self._crop], self._size, interpolation=cv2.INTER_AREA)
