"""The thesis's two convolutional VAEs, which need no labels."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from acci_train.recipes.settings import VaeSettings
from acci_train.vae.encoder import Reading
from acci_train.vae.losses import Posterior

# Each convolution's kernel, stride and padding.
CONVOLUTIONS = {"higgins": [(4, 2, 1)] * 4, "yarats": [(3, 2, 0)] + [(3, 1, 0)] * 3}
HIGGINS_HIDDEN = 256
# At the prior's variance, noise would drown the latent before the decoder had a use for it.
START_LOG_VARIANCE = -4


class PlainEncoder(nn.Module):
    def __init__(self, side: int, latents: int, settings: VaeSettings) -> None:
        super().__init__()
        self.use_bfloat16 = False
        channels = pairwise([3 * settings.stacked_frames, *settings.channels])
        self.body = nn.Sequential()
        for (inputs, outputs), shape in zip(channels, CONVOLUTIONS[settings.architecture]):
            self.body.extend([nn.Conv2d(inputs, outputs, *shape), nn.ReLU()])
        features = settings.channels[-1] * _sides(side, settings)[-1] ** 2
        self.neck, self.squash = nn.Sequential(nn.Flatten()), nn.Sequential()
        if settings.architecture == "higgins":
            self.neck.extend([nn.Linear(features, features := HIGGINS_HIDDEN), nn.ReLU()])
        else:
            self.squash.extend([nn.LayerNorm(latents), nn.Tanh()])
        self.out = nn.Linear(features, (1 + settings.variational) * latents)
        self._latents, self.output_layers = latents, [self.out]
        _keep_signal(self)
        nn.init.constant_(self.out.bias[latents:], START_LOG_VARIANCE)

    @property
    def feature_layer(self) -> nn.Module:
        """A layer whose output is laid out as the frame is, for Grad-CAM."""
        return self.body[-3]

    def forward(self, frames: Tensor) -> Reading:
        """From frames (n, 3 * stacked, side, side) between 0 and 1."""
        with torch.autocast(frames.device.type, torch.bfloat16, self.use_bfloat16):
            features = self.neck(self.body(frames.contiguous(memory_format=torch.channels_last)))
        mean, *spread = self.out(features.float()).split(self._latents, -1)
        return Reading(Posterior(self.squash(mean), spread[0].clamp(-12, 4) if spread else 0 * mean))


class PlainDecoder(nn.Module):
    """The encoder in reverse."""

    def __init__(self, side: int, latents: int, settings: VaeSettings) -> None:
        super().__init__()
        self._likelihood, sides = settings.likelihood, _sides(side, settings)
        channels = [3 * settings.stacked_frames, *settings.channels]
        hidden = [HIGGINS_HIDDEN] if settings.architecture == "higgins" else []
        self.body = nn.Sequential()
        for inputs, outputs in pairwise([latents, *hidden, channels[-1] * sides[-1] ** 2]):
            self.body.extend([nn.Linear(inputs, outputs), nn.ReLU()])
        self.body.append(nn.Unflatten(1, (channels[-1], sides[-1], sides[-1])))
        for index, (kernel, stride, padding) in reversed(
            list(enumerate(CONVOLUTIONS[settings.architecture]))
        ):
            lost = (sides[index] + 2 * padding - kernel) % stride
            layer = nn.ConvTranspose2d(channels[index + 1], channels[index], kernel, stride, padding, lost)
            self.body.extend([layer, nn.ReLU()] if index else [])
        self.out, self.output_layers = layer, [layer]
        _keep_signal(self.body)

    def forward(self, latent: Tensor) -> Tensor:
        """Frames (n, 3 * stacked, side, side), nominally between 0 and 1."""
        drawn = self.out(self.body(latent))
        return drawn.sigmoid() if self._likelihood == "bernoulli" else drawn


def _keep_signal(network: nn.Module) -> None:
    """Start with weights that keep a signal's size. Under torch's own, six layers all but erase it."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight)


def _sides(side: int, settings: VaeSettings) -> list[int]:
    """Of the frame, and after each convolution."""
    sides = [side]
    for kernel, stride, padding in CONVOLUTIONS[settings.architecture]:
        sides.append((sides[-1] + 2 * padding - kernel) // stride + 1)
    return sides
