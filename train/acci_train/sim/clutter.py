"""Cluttered backdrops for training: overlapping shapes of every size, much as in a photograph."""

from itertools import permutations

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor

from acci_train.tasks import Task

SHEETS = 192
# Of the backdrops of a task that has its own. The rest keep the policy working when the room changes.
OWN_SHARE = 0.7
# How far that picture slips, in pixels, and each of its channels, as a share.
OWN_SLIP, OWN_TINT = 2, 0.12


class Clutter:
    """A bank of sheets. A backdrop is a window on one, with its channels reordered and perhaps inverted."""

    def __init__(self, task: Task, rng: np.random.Generator, device: torch.device) -> None:
        self._side = side = task.camera.width
        sheets = np.stack([_draw_sheet(rng, 3 * side) for _ in range(SHEETS)])
        self._sheets = torch.from_numpy(sheets).permute(0, 3, 1, 2).contiguous().to(device)
        self._orders = torch.tensor(list(permutations(range(3))), device=device)
        self._own = None
        if task.backdrop is not None:
            own = np.asarray(Image.fromarray(task.backdrop).resize((side, side), Image.Resampling.BOX))
            padded = np.pad(own, [(OWN_SLIP,) * 2] * 2 + [(0, 0)], "edge")
            self._own = (torch.from_numpy(padded).to(device) / 255).unfold(0, side, 1).unfold(1, side, 1)

    def __call__(self, pattern: np.ndarray) -> Tensor:
        """Backdrops (n, 3, side, side) from 0 to 1, chosen by five uniform numbers each."""
        side = self._side
        sheet, top, left, order, invert = (pattern * [SHEETS, 2 * side, 2 * side, 6, 2]).astype(int).T
        windows = self._sheets.unfold(2, side, 1).unfold(3, side, 1)
        chosen = windows[sheet[:, None], self._orders[order], top[:, None], left[:, None]]
        flip = torch.as_tensor(255 * invert, dtype=torch.uint8, device=chosen.device)
        backdrops = (chosen ^ flip.view(-1, 1, 1, 1)) / 255
        if self._own is not None:
            own = np.flatnonzero(pattern[:, 0] < OWN_SHARE)
            top, left = (pattern[own, 1:3] * (2 * OWN_SLIP + 1)).astype(int).T
            # The later digits of a uniform number are as good as a fresh one.
            tint = 1 + OWN_TINT * (2 * (1000 * pattern[own, 2:] % 1) - 1)
            backdrops[own] = self._own[top, left] * backdrops.new_tensor(tint)[..., None, None]
        return backdrops


def _draw_sheet(rng: np.random.Generator, side: int) -> np.ndarray:
    large = 2 * side
    sheet = _clouds(rng, large, int(rng.integers(2, 14)))
    pen = ImageDraw.Draw(sheet)
    count = int(np.exp(rng.uniform(np.log(40), np.log(700))))
    # Large shapes first, and many more small ones than large.
    lengths = np.sort(large * 0.025 / rng.uniform(0.05, 1, count) ** 1.1)[::-1]
    widths = lengths * np.exp(rng.uniform(-3, 0, count))
    is_square = rng.random(count) < rng.random()
    angles = np.where(is_square, np.pi / 2 * rng.integers(2, size=count), rng.random(count) * np.pi)
    along = np.stack([np.cos(angles), np.sin(angles)], -1) * lengths[:, None] / 2
    centres = rng.uniform(0, large, (count, 2))
    grey, hue = rng.random((count, 1)), rng.random((count, 3))
    colors = (255 * (grey + min(1, rng.uniform(0.3, 1.5)) * (hue - grey))).astype(int)
    for centre, half, width, color, kind in zip(centres, along, widths, colors, rng.random(count)):
        fill = tuple(color.tolist())
        if kind < 0.2:
            radii = np.abs(half) + width / 2
            box = [*(centre - radii), *(centre + radii)]
            pen.ellipse(box, fill=fill if kind < 0.15 else None, outline=fill, width=2)
        elif kind < 0.3:
            pen.polygon((centre + np.hypot(*half) * rng.uniform(-1, 1, (3, 2))).ravel().tolist(), fill=fill)
        else:
            repeats = rng.integers(2, 7) if kind < 0.4 else 1
            pitch = half[::-1] * [1, -1] / np.hypot(*half) * 2 * max(width, 2)
            for stripe in centre + pitch * np.arange(repeats)[:, None]:
                pen.line([*(stripe - half), *(stripe + half)], fill=fill, width=max(1, round(width)))
    texture = _clouds(rng, side, int(rng.integers(4, 80)))
    return np.asarray(Image.blend(sheet.reduce(2), texture, 0.3 * rng.random() ** 2))


def _clouds(rng: np.random.Generator, side: int, cells: int) -> Image.Image:
    coarse = Image.fromarray(rng.integers(0, 256, (cells, cells, 3), np.uint8))
    return coarse.resize((side, side), Image.Resampling.BILINEAR)
