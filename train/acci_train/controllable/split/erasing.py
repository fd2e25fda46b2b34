"""Paints out what moves by itself, so that a fit of the robot's model cannot take it for the robot."""

import cv2
import numpy as np

from acci_train.controllable.split.clip import LEAST_FRAMES, SHORT_SIDE
from acci_train.controllable.split.commands import varying_commands
from acci_train.controllable.split.splitting import split_frames

# Shares of the view, for all intruders and for one patch. Anything smaller may be a piece of the robot.
LEAST_SHARE, LEAST_PATCH = 0.015, 0.006


def erase_intruders(
    frames: np.ndarray, seconds: np.ndarray, issued: np.ndarray, commands: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """`frames` (n, height, width, 3), in grey levels, with intruders painted out, and the intruders' masks.

    The frames were taken at `seconds`, and `commands` were `issued` on the same clock. None unless both a
    robot and an intruder are found.
    """
    if len(frames) < LEAST_FRAMES:
        return None
    if not (varying := varying_commands(seconds, issued, commands)).size:
        return None
    height, width = frames.shape[1:3]
    scale = SHORT_SIDE / min(height, width)
    resized = [cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC) for frame in frames]
    split = split_frames(np.clip(resized, 0, 255).astype(np.uint8), varying)
    intruders = np.array([_large_patches(mask) for mask in split.uncontrollable])
    if not split.controllable.any() or intruders.mean() < LEAST_SHARE:
        return None

    def restored(picture: np.ndarray) -> np.ndarray:
        return cv2.resize(picture.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)

    # Widened, to take in its faint rim too.
    widened = [cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)) for mask in intruders]
    erased = np.array([restored(mask > robot) > 0.4 for mask, robot in zip(widened, split.controllable)])
    masks = np.array([restored(mask) > 0.5 for mask in intruders])
    return np.where(erased[..., None], restored(split.background), frames), masks


def _large_patches(mask: np.ndarray) -> np.ndarray:
    patches = cv2.connectedComponents(mask.view(np.uint8))[1].astype(int)
    return mask & (np.bincount(patches.ravel()) > LEAST_PATCH * mask.size)[patches]
