"""The encoder: finds the parts, inspects them, and reads the slots from what it measured."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from acci_train.regressor import Regressor
from acci_train.tasks import Task
from acci_train.vae.finder import Finder
from acci_train.vae.inspector import FEATURES, Inspector, direction
from acci_train.vae.losses import Posterior
from acci_train.vae.slots import Slots


class Found(NamedTuple):
    log_heat: Tensor
    fill: Tensor
    ends: Tensor
    """(n, parts, 2, 2) in pixels from the centre."""


class Attended(NamedTuple):
    log_attention: Tensor
    """(n, parts, cells)."""
    places: Tensor
    """(n, parts, 2): its mean, in pixels from the centre."""


class Reading(NamedTuple):
    posterior: Posterior
    found: Found | Attended | None = None
    """The parts, from an encoder that looks for them."""


class Encoder(nn.Module):
    geometry_mean: Tensor
    geometry_std: Tensor
    colors_with_slots: Tensor

    def __init__(self, task: Task, slots: Slots, channels: tuple[int, int, int, int]) -> None:
        super().__init__()
        self.use_bfloat16 = False
        """Whether the finder, which is most of the work, runs in bfloat16."""
        self._parts = parts = len(task.parts)
        self.finder = Finder(task, channels)
        self.inspector = Inspector(task.camera.width, parts)
        self.register_buffer("geometry_mean", torch.zeros(8 * parts))
        self.register_buffer("geometry_std", torch.ones(8 * parts))

        self._trust = slots.trust
        colored = [*(part.color_factor for part in task.parts), "backdrop"]
        with_slots = [index for index, name in enumerate(colored) if name in slots.of]
        # Indexing by a list would make the host wait for a GPU.
        self.register_buffer(
            "colors_with_slots", torch.tensor(with_slots, dtype=torch.long), persistent=False
        )
        self._sensor_slots = len(slots) - slots.pose.stop - 3 * len(with_slots)
        self.read_pose = Regressor(10 * parts, slots.pose.stop - 1, 96)
        self.read_rest = Regressor(parts * (FEATURES + 5) + 6, 1 + self._sensor_slots + len(slots), 64)

    @property
    def feature_layer(self) -> nn.Module:
        """The last layer whose output is laid out as the frame is, for Grad-CAM."""
        return self.finder.merge

    @property
    def output_layers(self) -> list[nn.Module]:
        sweeps = [sweeper.get_submodule("out") for sweeper in self.finder.sweepers]
        return [self.finder.to_maps, self.read_pose.out, self.read_rest.out, *sweeps]

    def fit_scales(self, ends: Tensor) -> None:
        """Standardize the measured geometry by a sample of true ends."""
        geometry = _geometry(ends)
        self.geometry_mean.copy_(geometry.mean(0))
        self.geometry_std.copy_(geometry.std(0) + 0.05)

    def forward(self, frames: Tensor) -> Reading:
        """From frames (n, 3, side, side) between 0 and 1."""
        backdrop = frames.mean((2, 3))
        centred = frames - backdrop[..., None, None]
        contrast = centred.square().mean((1, 2, 3), keepdim=True).sqrt() + 0.01
        tint = backdrop / contrast.view(-1, 1).maximum(backdrop.mean(1, keepdim=True) / 4)
        with torch.autocast(frames.device.type, torch.bfloat16, self.use_bfloat16):
            log_heat, fill = self.finder(
                (centred / contrast).contiguous(memory_format=torch.channels_last), tint
            )
        # The heat maps have their own loss. Gradients through the strips' placement would only add noise.
        rough, certainty = self.finder.locate((log_heat.detach() if self.training else log_heat).flatten(2))
        certainty = certainty.flatten(1)
        ends, colors, features = self.inspector(frames, rough.view(-1, self._parts, 2, 2))

        geometry = (_geometry(ends) - self.geometry_mean) / self.geometry_std
        pose = self.read_pose(torch.cat([geometry, 2 * certainty - 1], -1))
        colors = 2 * torch.cat([colors, backdrop[:, None]], 1) - 1
        clues = [features.flatten(1), colors.flatten(1).detach(), certainty, _roughness(frames, contrast)]
        rest = self.read_rest(torch.cat(clues, -1))
        trust, sensor, log_variance = rest.tensor_split([1, 1 + self._sensor_slots], -1)
        state, camera = pose.tensor_split([self._trust], -1)
        mean = torch.cat(
            [state, trust.tanh(), camera, colors[:, self.colors_with_slots].flatten(1), sensor], -1
        )
        return Reading(Posterior(mean, log_variance.clamp(-8, 6) - 6), Found(log_heat, fill, ends))


def _geometry(ends: Tensor) -> Tensor:
    span = ends[:, :, 1] - ends[:, :, 0]
    middle = ends.mean(2)
    return torch.cat([middle, middle - middle.mean(1, keepdim=True), span, direction(span)], -1).flatten(1)


def _roughness(frames: Tensor, contrast: Tensor) -> Tensor:
    """Three log levels (n, 3) that betray noise and blur: contrast, edges, and pixel-to-pixel grain."""
    edges = frames[:, :, ::4, 1:] - frames[:, :, ::4, :-1]
    grain = edges - (frames[:, :, 1::4, 1:] - frames[:, :, 1::4, :-1])
    levels = torch.stack([contrast.flatten(), edges.abs().mean((1, 2, 3)), grain.abs().mean((1, 2, 3))], -1)
    return (levels + 0.003).log() + 3.5
