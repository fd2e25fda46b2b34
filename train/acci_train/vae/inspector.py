"""The encoder's second look: a strip of pixels along each part gives its exact ends and its colour."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from acci_train.vae.finder import conv
from acci_train.vae.sampling import sample

# A strip has a row a pixel around each end, a few rows between them, and is this many pixels wide.
END_ROWS, MIDDLE_ROWS, WIDTH = 10, 4, 10
ROWS = 2 * END_ROWS + MIDDLE_ROWS
FEATURES = 64


class Inspector(nn.Module):
    """Strips turn with their part, so one small network serves every part in every pose."""

    layout: Tensor

    def __init__(self, side: int, parts: int) -> None:
        super().__init__()
        self.look = nn.Sequential(conv(3, 16, 3, 1), conv(16, 16, 3, 2))
        self.gather = nn.Linear(16 * ROWS * WIDTH // 4, FEATURES)
        self.which_part = nn.Parameter(torch.randn(parts, FEATURES) * 0.3)
        self.think = nn.Linear(FEATURES, FEATURES)
        self.corrections = nn.Parameter(torch.zeros(parts, FEATURES, 4))
        self.pixel_weights = nn.Parameter(torch.zeros(parts, FEATURES, ROWS * WIDTH))

        around_end = torch.arange(END_ROWS) - (END_ROWS - 1) / 2
        between = torch.linspace(0, 1, MIDDLE_ROWS + 2)[1:-1]
        share = torch.cat([0 * around_end, between, 0 * around_end + 1])[:, None]
        along = torch.cat([around_end, 0 * between, around_end])[:, None]
        across = torch.arange(WIDTH) - (WIDTH - 1) / 2
        # How much of each end, of the part's direction and of its normal makes each sample's position.
        layout = torch.stack(torch.broadcast_tensors(1 - share, share, along, across), -1).flatten(0, 1)
        self.register_buffer("layout", layout * (2 / side), persistent=False)

    def forward(self, frames: Tensor, ends: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From rough ends (n, parts, 2, 2): exact ends, colours (n, parts, 3), and the strips' features."""
        count, parts = ends.shape[:2]
        start, end = ends.split(1, 2)
        forward = direction(end - start)
        x, y = forward.split(1, -1)
        axes = torch.cat([forward, torch.cat([-y, x], -1)], 2)
        grid = self.layout @ torch.cat([ends, axes], 2)
        strips = sample(frames, grid).transpose(1, 2)

        mean = strips.mean(-1, keepdim=True)
        contrast = strips - mean
        levelled = contrast / (contrast.square().mean((-2, -1), keepdim=True).sqrt() + 0.01)
        levelled = levelled.reshape(-1, 3, ROWS, WIDTH).contiguous(memory_format=torch.channels_last)
        features = functional.silu(
            self.gather(self.look(levelled).reshape(count, parts, -1)) + self.which_part
        )
        features = (features + functional.silu(self.think(features))).transpose(0, 1)

        corrections = (features @ self.corrections).transpose(0, 1).reshape(count, parts, 2, 2)
        # A colour is a signed blend of the strip's own pixels, which can unmix a thin part from its backdrop.
        blend = (features @ self.pixel_weights).transpose(0, 1)[:, :, None]
        colors = mean[..., 0] + (contrast * blend).mean(-1)
        return ends + corrections @ axes, colors, features.transpose(0, 1)


def direction(span: Tensor) -> Tensor:
    """Unit vectors. A part seen end on has no direction, and gets a diagonal one."""
    span = span + 1e-3
    return span / span.square().sum(-1, keepdim=True).sqrt()
