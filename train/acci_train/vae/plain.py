"""The thesis's two convolutional VAEs, which need no labels."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from acci_train.recipes.settings import VaeSettings
from acci_train.tasks import Task
from acci_train.vae.encoder import Reading
from acci_train.vae.losses import Posterior
from acci_train.vae.slots import Slots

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
    """The encoder in reverse. With `masks`, it draws only where each part is, and slots give its colour."""

    color_index: Tensor

    def __init__(self, task: Task, slots: Slots, settings: VaeSettings) -> None:
        super().__init__()
        self._settings, sides = settings, _sides(task.camera.width, settings)
        self._shapes = slice(0, min(slots.pose.stop, slots.latents) if settings.masks else slots.latents)
        colored = [*(part.color_factor for part in task.parts), "backdrop"]
        channels = [len(colored) if settings.masks else 3 * settings.stacked_frames, *settings.channels]
        hidden = [HIGGINS_HIDDEN] if settings.architecture == "higgins" else []
        self.body = nn.Sequential()
        for inputs, outputs in pairwise([self._shapes.stop, *hidden, channels[-1] * sides[-1] ** 2]):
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
        if settings.masks:
            # A colour that has no slots never changes, and is learned.
            self.fixed_colors = nn.Parameter(torch.full((1, 3 * len(colored)), -2.0))
            index_of = slots.latents + torch.arange(3 * len(colored)).view(-1, 3)
            for row, name in enumerate(colored):
                if name in slots.of:
                    index_of[row] = torch.arange(slots.latents)[slots.of[name]]
            self.register_buffer("color_index", index_of.T, persistent=False)
            # Most of a frame is backdrop.
            self.out.bias = nn.Parameter(torch.tensor([-4.0] * len(task.parts) + [0]))

    def forward(self, latent: Tensor) -> Tensor:
        """Frames (n, 3 * stacked, side, side), nominally between 0 and 1."""
        drawn = self.out(self.body(latent[:, self._shapes]))
        if not self._settings.masks:
            return drawn.sigmoid() if self._settings.likelihood == "bernoulli" else drawn
        colors = torch.cat([latent, self.fixed_colors.expand(len(latent), -1)], 1)[:, self.color_index]
        # At this slope, the prior's unit Gaussian gives nearly uniform colours.
        return ((1.7 * colors).sigmoid() @ drawn.contiguous().flatten(2).softmax(1)).unflatten(
            2, drawn.shape[2:]
        )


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
