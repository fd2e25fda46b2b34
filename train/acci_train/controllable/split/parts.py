"""Learns the parts that move in a clip. Each has a colour of its own and, in every frame, an ellipse.

This is an autoencoder trained by expectation-maximization: a part's moments are its latents, and the picture
is the sum of the parts. It needs no more than a bag's few hundred frames.
"""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

MOST_PARTS, ROUNDS, MOST_SAMPLES = 12, 6, 20_000
# In grey levels: the most that a flat patch varies, and the least by which two parts differ.
FLAT, DISTINCT = 40, 25
# Added to variances, in grey levels and pixels squared, so that no part shrinks to a point.
COLOR_FLOOR, PLACE_FLOOR = 36.0, 1.0


@dataclass(frozen=True)
class Parts:
    colors: np.ndarray
    """(parts, 3)."""
    color_spreads: np.ndarray
    """(parts, 3, 3): covariances."""
    areas: np.ndarray
    """(frames, parts), in pixels."""
    places: np.ndarray
    """(frames, parts, 2): x and y."""
    shapes: np.ndarray
    """(frames, parts, 2, 2): covariances."""
    labels: np.ndarray
    """(frames, height, width): each pixel's part, or -1."""

    def color_distances(self, colors: np.ndarray) -> np.ndarray:
        """Squared Mahalanobis distances (n, parts) of colours (n, 3)."""
        return _distances(_terms(colors), self.colors, self.color_spreads)


def learn_parts(frames: np.ndarray, moving: np.ndarray) -> Parts | None:
    """Explain the `moving` pixels of uint8 `frames` (frames, height, width, 3). None if they are too few."""
    frame, y, x = np.nonzero(moving)
    if len(frame) < 10 * MOST_PARTS:
        return None
    # An edge pixel blends two colours, so the parts are seeded from the others.
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    contrast = np.stack([cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, cross) for picture in frames])
    pixels, is_flat = frames[moving], contrast[moving].max(1) < FLAT
    colors = _distinct_colors(pixels[is_flat] if is_flat.sum() > 100 * MOST_PARTS else pixels)

    color_terms, place_terms = _terms(pixels), _terms(np.c_[x, y])
    in_frame = [slice(*ends) for ends in pairwise(np.searchsorted(frame, np.arange(len(frames) + 1)))]
    evidence = -_distances(color_terms, colors, np.tile(COLOR_FLOOR * np.eye(3), (len(colors), 1, 1))) / 2
    for _ in range(ROUNDS):
        shares = np.exp((evidence - evidence.max(1, keepdims=True)).clip(-50))
        shares /= shares.sum(1, keepdims=True)
        _, colors, spreads = _moments(shares.T @ color_terms, COLOR_FLOOR)
        sums = np.stack([shares[rows].T @ place_terms[rows] for rows in in_frame])
        areas, places, shapes = _moments(sums, PLACE_FLOOR)
        evidence = _log_density(color_terms, colors, spreads)
        for rows, area, place, shape in zip(in_frame, areas, places, shapes):
            evidence[rows] += np.log(area + 1e-3) + _log_density(place_terms[rows], place, shape)
    labels = np.full(moving.shape, -1, np.int8)
    labels[moving] = evidence.argmax(1)
    return Parts(colors, spreads, areas, places, shapes, labels)


def _distinct_colors(pixels: np.ndarray) -> np.ndarray:
    sample = pixels[:: 1 + len(pixels) // MOST_SAMPLES].astype(np.float32)
    cv2.setRNGSeed(0)
    until = (cv2.TERM_CRITERIA_MAX_ITER, 15, 0.0)
    _, _, centres = cv2.kmeans(sample, MOST_PARTS, None, until, 2, cv2.KMEANS_PP_CENTERS)
    kept: list[np.ndarray] = []
    for centre in centres:
        if all(np.linalg.norm(centre - other) > DISTINCT for other in kept):
            kept.append(centre)
    return np.array(kept)


def _terms(values: np.ndarray) -> np.ndarray:
    """The products of (1, *values) with itself, in which both moments and squared distances are linear."""
    padded = np.c_[np.ones(len(values)), values].astype(np.float32)
    return (padded[:, :, None] * padded[:, None]).reshape(len(values), -1)


def _moments(sums: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The total weight, mean and covariance that weighted sums of `_terms` hold."""
    side = round(sums.shape[-1] ** 0.5)
    square = sums.reshape(*sums.shape[:-1], side, side).astype(float)
    scaled = square / (square[..., :1, :1] + 1e-9)
    spread = scaled[..., 1:, 1:] - scaled[..., 1:, :1] * scaled[..., :1, 1:] + floor * np.eye(side - 1)
    return square[..., 0, 0], scaled[..., 0, 1:], spread


def _distances(terms: np.ndarray, means: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    centring = np.dstack([-means, np.broadcast_to(np.eye(means.shape[1]), spreads.shape)])
    forms = centring.swapaxes(1, 2) @ np.linalg.inv(spreads) @ centring
    return (terms @ forms.reshape(len(means), -1).T.astype(np.float32)).clip(0)


def _log_density(terms: np.ndarray, means: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Student's t, whose long tails keep a stray pixel from dragging a part after it."""
    volumes = np.linalg.slogdet(spreads)[1].astype(np.float32)
    return -5 * np.log1p(_distances(terms, means, spreads) / 8) - volumes / 2
