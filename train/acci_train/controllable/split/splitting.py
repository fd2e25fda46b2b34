"""Gathers a clip's parts into bodies, and sorts the bodies by whether the commands move them."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from acci_train.controllable.split.background import TRAVEL, differs, uncovered_background
from acci_train.controllable.split.influence import influence
from acci_train.controllable.split.parts import Parts, learn_parts

COMMANDED_ABOVE = 0.3
# Of the view. Less than this moving by itself is more likely a highlight on the robot.
LEAST_SHARE = 0.003
# A part is solid if this much of it is at least three pixels thick. The others are rims and specks.
SOLID_SHARE = 0.3
SAME_HUE_DEG = 4
# Solid parts are one body if they come within REACH pixels in this share of the frames that show both.
JOINED_SHARE, REACH = 0.9, 3


@dataclass(frozen=True)
class Body:
    commanded: bool
    influence: float
    """The mean over its parts, by area. See `influence`."""
    share: float
    """Of the picture, on average."""
    colors: list[list[int]]
    """Its parts', in RGB."""


@dataclass(frozen=True)
class Split:
    background: np.ndarray
    controllable: np.ndarray
    """(frames, height, width): the pixels that the commands move."""
    uncontrollable: np.ndarray
    """Those that move by themselves."""
    bodies: list[Body]


def split_frames(frames: np.ndarray, commands: np.ndarray) -> Split:
    """`frames` are uint8 (frames, height, width, 3), evenly timed, from a camera that stands still.

    `commands` (frames, actions) act from each frame to the next, in any unit, and each of them must vary.
    """
    background = uncovered_background(frames)
    moving = differs(frames, background)
    cores, bodies = np.zeros((2, *moving.shape), bool), []
    if parts := learn_parts(frames, moving):
        influences, areas = influence(parts, commands), parts.areas.mean(0)
        thick, solid = _thick_pixels(parts)
        for members in _join(thick, solid):
            followed = float(np.average(influences[members], weights=areas[members] + 1e-9))
            commanded, core = followed > COMMANDED_ABOVE, thick[members].any(0)
            travels = core.any(0).sum() > TRAVEL * core.sum((1, 2)).max()
            share = float(areas[members].sum() / moving[0].size)
            if commanded or (solid[members].all() and travels and share > LEAST_SHARE):
                cores[0 if commanded else 1] |= core
                bodies.append(Body(commanded, followed, share, parts.colors[members].astype(int).tolist()))
    # Rims blend the colours of what they lie between, so they go to the nearest body.
    to_robot, to_other = (np.stack([_distance_to(mask) for mask in masks]) for masks in cores)
    near = moving & (np.minimum(to_robot, to_other) <= REACH)
    bodies.sort(key=lambda body: -body.share)
    return Split(background, near & (to_robot <= to_other), near & (to_robot > to_other), bodies)


def _thick_pixels(parts: Parts) -> tuple[np.ndarray, np.ndarray]:
    """Where each part is thick (parts, frames, height, width), and which parts are solid."""
    masks = [parts.labels == part for part in range(len(parts.colors))]
    # Shading cuts one link into thin parts of one hue, which are thick only together.
    hues = parts.colors / (np.linalg.norm(parts.colors, axis=1, keepdims=True) + 1e-9)
    alike = (hues @ hues.T > np.cos(np.radians(SAME_HUE_DEG))) | np.eye(len(hues), dtype=bool)
    links = (np.any([mask for mask, is_alike in zip(masks, row) if is_alike], axis=0) for row in alike)
    thick = np.stack([_morph(np.asarray(link), cv2.MORPH_OPEN, 3) & mask for link, mask in zip(links, masks)])
    return thick, np.array([kept.sum() > SOLID_SHARE * mask.sum() for kept, mask in zip(thick, masks)])


def _join(thick: np.ndarray, solid: np.ndarray) -> list[np.ndarray]:
    """Each body's parts. A pole shows little of the push on its cart, but it never leaves the cart."""
    shown = thick.sum((2, 3)) > 0
    joined = np.zeros((len(thick), len(thick)), bool)
    for first in np.flatnonzero(solid):
        around = _morph(thick[first], cv2.MORPH_DILATE, 2 * REACH + 1)
        for second in np.flatnonzero(solid[:first]):
            touching = (around & thick[second]).any((1, 2))
            joined[first, second] = touching.sum() > JOINED_SHARE * (shown[first] & shown[second]).sum()
    count, body = connected_components(joined, directed=False)
    return [np.flatnonzero(body == index) for index in range(count)]


def _morph(masks: np.ndarray, operation: int, side: int) -> np.ndarray:
    square = np.ones((side, side), np.uint8)
    return np.stack([cv2.morphologyEx(mask, operation, square) for mask in masks.view(np.uint8)]).view(bool)


def _distance_to(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
