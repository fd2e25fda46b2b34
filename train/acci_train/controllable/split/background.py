"""The still part of a clip's picture."""

import cv2
import numpy as np

from acci_train.controllable.split.parts import Parts, learn_parts

LEAST_CHANGE, NOISE_MULTIPLE = 20, 4
SAMPLES, CANDIDATES = 128, 40
# A part travels if it visits this many times more pixels than ever have its colour at once.
TRAVEL = 2
# A pixel within this squared distance of a travelling part's colour has only this much of a vote.
SAME_COLOR, PART_VOTE = 12, 0.03
# So that one odd sample does not outvote the median.
MEDIAN_VOTES = 1.5


def median_background(frames: np.ndarray) -> np.ndarray:
    return np.median(_spread_out(frames, SAMPLES), 0).round().astype(np.uint8)


def differs(frames: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Which pixels (frames, height, width) are further from the background than noise would take them."""
    change = _change(frames, background)
    return change > _threshold(change)


def uncovered_background(frames: np.ndarray) -> np.ndarray:
    """Each pixel's commonest colour, giving little weight to the colours of things that travel.

    A median would keep a robot that holds its pose for half the clip, and see a ghost whenever it left.
    """
    samples, median = _spread_out(frames, SAMPLES), median_background(frames)
    change = _change(samples, median)
    threshold = _threshold(change)
    if (parts := learn_parts(samples, change > threshold)) is None:
        return median
    votes = np.where(_colored_like_travellers(samples, parts), PART_VOTE, 1).astype(np.float32)
    candidates = np.array([median, *_spread_out(samples, CANDIDATES)])
    support = [np.einsum("tyx,tyx->yx", votes, _change(samples, each) < threshold / 2) for each in candidates]
    support[0] += MEDIAN_VOTES
    best = np.take_along_axis(candidates, np.argmax(support, 0)[None, ..., None], 0)[0]
    # One sample is noisy, so take the mean of those that agree with it.
    agree = (_change(samples, best) <= threshold)[..., None]
    return ((samples * agree).sum(0) / agree.sum(0).clip(1)).round().astype(np.uint8)


def _colored_like_travellers(samples: np.ndarray, parts: Parts) -> np.ndarray:
    palette = np.indices((32, 32, 32)).reshape(3, -1).T * 8 + 4
    shades = (samples // 8) @ np.array([32 * 32, 32, 1], np.int32)
    found = np.zeros(shades.shape, bool)
    for is_like in (parts.color_distances(palette) < SAME_COLOR).T:
        like = is_like[shades]
        if (like & (parts.labels >= 0)).any(0).sum() > TRAVEL * like.sum((1, 2)).max():
            found |= like
    return found


def _spread_out(frames: np.ndarray, most: int) -> np.ndarray:
    return np.ascontiguousarray(frames[:: -(-len(frames) // most)])


def _change(frames: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The largest difference in any channel."""
    tall = frames.reshape(-1, *picture.shape[1:])
    red, green, blue = cv2.split(cv2.absdiff(tall, np.tile(picture, (len(frames), 1, 1))))
    return np.maximum(np.maximum(red, green), blue).reshape(frames.shape[:3])


def _threshold(change: np.ndarray) -> float:
    return max(LEAST_CHANGE, NOISE_MULTIPLE * float(np.median(change[::8])))
