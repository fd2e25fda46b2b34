"""The encoder's second look: a strip of pixels along each part gives its exact ends and its colour."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from acci_train.vae.finder import conv

# A strip has a row a pixel around each end, a few rows between them, and is this many pixels wide.
END_ROWS, MIDDLE_ROWS, WIDTH = 10, 4, 10
ROWS = 2 * END_ROWS + MIDDLE_ROWS
FEATURES = 64


class Inspector(nn.Module):
    """Strips turn with their part, so one small network serves every part in every pose."""

    share: Tensor
    along: Tensor
    across: Tensor

    def __init__(self, side: int, parts: int) -> None:
        super().__init__()
        self._side = side
        self.look = nn.Sequential(conv(3, 16, 3, 1), conv(16, 16, 3, 2))
        self.gather = nn.Linear(16 * ROWS * WIDTH // 4, FEATURES)
        self.which_part = nn.Parameter(torch.randn(parts, FEATURES) * 0.3)
        self.think = nn.Linear(FEATURES, FEATURES)
        self.corrections = nn.Parameter(torch.zeros(parts, FEATURES, 4))
        self.pixel_weights = nn.Parameter(torch.zeros(parts, FEATURES, ROWS * WIDTH))

        around_end = torch.arange(END_ROWS) - (END_ROWS - 1) / 2
        between = torch.linspace(0, 1, MIDDLE_ROWS + 2)[1:-1]
        self.register_buffer("share", torch.cat([0 * around_end, between, 0 * around_end + 1]).view(-1, 1, 1))
        self.register_buffer("along", torch.cat([around_end, 0 * between, around_end]).view(-1, 1, 1))
        self.register_buffer("across", (torch.arange(WIDTH) - (WIDTH - 1) / 2).view(-1, 1))

    def forward(self, frames: Tensor, ends: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From rough ends (n, parts, 2, 2): exact ends, colours (n, parts, 3), and the strips' features."""
        count, parts = ends.shape[:2]
        span = ends[:, :, 1] - ends[:, :, 0]
        forward = direction(span)
        sideways = torch.stack([-forward[..., 1], forward[..., 0]], -1)
        start, span, step, sidestep = (v[:, :, None, None] for v in (ends[:, :, 0], span, forward, sideways))
        grid = start + self.share * span + self.along * step + self.across * sidestep
        strips = functional.grid_sample(
            frames, grid.flatten(2, 3) * (2 / self._side), "bilinear", "border", False
        )
        strips = strips.transpose(1, 2)

        mean = strips.mean(-1, keepdim=True)
        contrast = strips - mean
        levelled = contrast / (contrast.square().mean((-2, -1), keepdim=True).sqrt() + 0.01)
        levelled = levelled.reshape(-1, 3, ROWS, WIDTH).contiguous(memory_format=torch.channels_last)
        features = functional.silu(
            self.gather(self.look(levelled).reshape(count, parts, -1)) + self.which_part
        )
        features = (features + functional.silu(self.think(features))).transpose(0, 1)

        ahead, aside = (features @ self.corrections).transpose(0, 1).reshape(count, parts, 2, 2, 1).unbind(3)
        # A colour is a signed blend of the strip's own pixels, which can unmix a thin part from its backdrop.
        blend = (features @ self.pixel_weights).transpose(0, 1)[:, :, None]
        colors = mean[..., 0] + (contrast * blend).mean(-1)
        return (
            ends + ahead * forward[:, :, None] + aside * sideways[:, :, None],
            colors,
            features.transpose(0, 1),
        )


def direction(span: Tensor) -> Tensor:
    """Unit vectors. A part seen end on has no direction, and gets one to the right."""
    span = span + span.new_tensor([1e-3, 0])
    return span / span.square().sum(-1, keepdim=True).sqrt()
