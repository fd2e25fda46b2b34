"""An encoder that needs no labels: it attends to each part, and reads the slots from where it looked."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from acci_train.regressor import Regressor
from acci_train.tasks import Task
from acci_train.vae.encoder import Attended, Reading
from acci_train.vae.finder import CELL, cell_grid, conv
from acci_train.vae.losses import Posterior
from acci_train.vae.slots import Slots

# Part of a pixel decides a balance, so the latent must start nearly free of noise.
START_LOG_VARIANCE = -6
# A thin part fills about a third of the square that its colour is pooled over.
START_COLOR_GAIN = 3


class AttentionEncoder(nn.Module):
    """A part's place is the mean of a spatial softmax, so the latent is nearly linear in the geometry."""

    cells: Tensor
    which_part: Tensor
    colored_parts: Tensor
    """Those whose colour has slots."""

    def __init__(self, task: Task, slots: Slots, channels: tuple[int, int, int, int]) -> None:
        super().__init__()
        self.use_bfloat16 = False
        half, quarter, wider, widest = channels
        self._side, self._slots, parts = task.camera.width, len(slots), len(task.parts)
        self.near = nn.Sequential(conv(3, half, 4, 2), conv(half, quarter, 4, 2))
        self.far = nn.Sequential(
            conv(quarter, wider), nn.Conv2d(wider, widest, 3, padding=2, dilation=2), nn.ReLU()
        )
        self.to_maps = nn.Conv2d(widest, 2 * parts, 1)

        colored = [index for index, part in enumerate(task.parts) if part.color_factor in slots.of]
        self.read_pose = Regressor(4 * parts, slots.pose.stop, 64)
        self.read_color = Regressor(3 + widest + parts, 4, 32)
        others = len(slots) - slots.pose.stop - 3 * len(colored)
        self.read_rest = Regressor(quarter + 3, len(slots) + others, 32)
        # With no anchors, a latent and a decoder that both start at zero would stay there.
        nn.init.normal_(self.read_pose.out.weight, std=0.05)

        self.register_buffer("cells", cell_grid(self._side), persistent=False)
        self.register_buffer("which_part", torch.eye(parts), persistent=False)
        self.register_buffer("colored_parts", torch.tensor(colored, dtype=torch.long), persistent=False)

    @property
    def feature_layer(self) -> nn.Module:
        """The last layer whose output is laid out as the frame is, for Grad-CAM."""
        return self.far[1]

    @property
    def output_layers(self) -> list[nn.Module]:
        return [self.to_maps, self.read_pose.out, self.read_color.out, self.read_rest.out]

    def forward(self, frames: Tensor) -> Reading:
        """From frames (n, 3, side, side) between 0 and 1."""
        lifted = 2 * (frames + 0.01).sqrt() - 0.2  # A dark part should stand out nearly as a bright one does.
        with torch.autocast(frames.device.type, torch.bfloat16, self.use_bfloat16):
            near = self.near(lifted.contiguous(memory_format=torch.channels_last))
            far = self.far(near)
        near, far = near.float(), far.float()
        attention, purity = self.to_maps(far).flatten(2).chunk(2, 1)
        log_attention = attention.log_softmax(-1)

        places = log_attention.exp() @ self.cells
        geometry = torch.cat([places, 4 * (places - places.roll(1, 1))], -1) * (4 / self._side)
        pose = self.read_pose(geometry.flatten(1))
        # Colours are read off the pixels themselves, in the cells that no other part tints.
        pooled = torch.cat([functional.avg_pool2d(frames, CELL + 2, CELL, 1), far], 1).flatten(2)
        seen = (log_attention.detach() + purity).softmax(-1) @ pooled.mT
        gain = self.read_color(torch.cat([seen, self.which_part.expand(len(seen), -1, -1)], -1))
        colors = 2 * START_COLOR_GAIN * seen[..., :3] * gain[..., :1].exp() + gain[..., 1:] / 4 - 1
        rest = self.read_rest(torch.cat([near.mean((2, 3)), 2 * frames.mean((2, 3)) - 1], -1))
        log_variance, others = rest.tensor_split([self._slots], -1)
        mean = torch.cat([pose, colors[:, self.colored_parts].flatten(1), others], -1)
        posterior = Posterior(mean, log_variance.clamp(-6, 8) + START_LOG_VARIANCE)
        return Reading(posterior, Attended(log_attention, places))
