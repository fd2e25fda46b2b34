"""What a lens, a sensor and a codec do to a picture. Frames are (n, 3, side, side), from 0 to 1."""

import math

import numpy as np
import torch
from torch import Tensor

from acci_train.hardware import upload

GRAIN_SHEET = 512


class Sensor:
    def __init__(self, side: int, rng: np.random.Generator, device: torch.device) -> None:
        # Windows on one sheet of noise cost a fraction of drawing fresh numbers for every pixel.
        sheet = rng.standard_normal((3, GRAIN_SHEET + side, GRAIN_SHEET + side), np.float32)
        windows = torch.from_numpy(sheet).to(device).unfold(1, side, 1).unfold(2, side, 1)
        self._grain = windows.permute(1, 2, 0, 3, 4)
        pixel = torch.arange(side, device=device)
        self._gap = (pixel[:, None] - pixel).abs().flatten()

        luma, one = torch.tensor([0.299, 0.587, 0.114]), torch.eye(3)
        self._to_ycc = torch.stack([luma, 0.564 * (one[2] - luma), 0.713 * (one[0] - luma)]).to(device)
        self._to_rgb = self._to_ycc.inverse()
        self._cosines = [_block_cosines(side, block).to(device) for block in (4, 8)]

    def blur(self, frames: Tensor, sigma: Tensor) -> Tensor:
        """A Gaussian blur of `sigma` (n,) pixels."""
        taps = torch.arange(frames.shape[-1] + 1, device=frames.device)
        # The Gaussian's area over each pixel, so that blurs narrower than a pixel still blur.
        edges = torch.erf((taps - 0.5) / (math.sqrt(2) * sigma[:, None] + 1e-6))
        weights = edges.diff().index_select(1, self._gap).view(len(frames), *frames.shape[2:])
        weights /= weights.sum(-1, keepdim=True)
        return weights[:, None] @ (frames.flatten(1, 2) @ weights.mT).view_as(frames)

    def add_noise(self, frames: Tensor, sigma: Tensor, rng: np.random.Generator) -> Tensor:
        top, left = upload(rng.integers(GRAIN_SHEET, size=(2, len(frames))), frames.device)
        return frames.addcmul(self._grain[top, left], sigma.view(-1, 1, 1, 1))

    def compress(self, frames: Tensor, step: Tensor) -> Tensor:
        """JPEG's damage: each block's cosine coefficients are rounded, fine detail and chroma the most."""
        count, _, side, _ = frames.shape
        ycc = (self._to_ycc @ frames.flatten(2)).view(count, 3, side, side)
        channels = []
        for channel, cosines, block, scale in zip(ycc.split([1, 2], 1), self._cosines, (4, 8), (1, 2)):
            frequency = torch.arange(side, device=frames.device) % block
            quantum = step.view(-1, 1, 1, 1) * scale * (1 + (frequency[:, None] + frequency) ** 2 / 8)
            rounded = (cosines @ channel @ cosines.T / quantum).round() * quantum
            channels.append(cosines.T @ rounded @ cosines)
        return (self._to_rgb @ torch.cat(channels, 1).flatten(2)).view_as(frames)


def _block_cosines(side: int, block: int) -> Tensor:
    index = torch.arange(block)
    basis = torch.cos(math.pi * index[:, None] * (index + 0.5) / block)
    return torch.block_diag(*[basis / basis.norm(dim=1, keepdim=True)] * (side // block))
