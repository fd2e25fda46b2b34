"""Two kinds of encoder trunk and decoder: the paper's, and a pair that learns places in far fewer steps."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from acci_train.controllable.grid.worlds import SIDE

HIDDEN = 32
FILTERS, SHARPNESS, LARGEST_LOGIT = 16, 8.0, 60.0
STAMPS, HELD_INK = 6, 0.15
# In pixels.
FIRST_BLUR, HELD_BLUR, LEAST_BLUR = 3.0, 1.5, 0.25


def _strided() -> nn.Module:
    trunk = nn.Sequential(
        nn.Conv2d(1, 16, 4, stride=2),
        nn.ReLU(inplace=True),
        nn.Conv2d(16, 16, 3, stride=2),
        nn.ReLU(inplace=True),
        nn.Flatten(),
        nn.Linear(16 * 5 * 5, HIDDEN),
        nn.ReLU(),
    )
    return trunk.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def _mirrored(latents: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(latents, HIDDEN),
        nn.ReLU(),
        nn.Linear(HIDDEN, 16 * 5 * 5),
        nn.ReLU(),
        nn.Unflatten(1, (16, 5, 5)),
        nn.ConvTranspose2d(16, 16, 3, stride=2),
        nn.ReLU(inplace=True),
        nn.ConvTranspose2d(16, 1, 4, stride=2),
    )


class _Places(nn.Module):
    """Where each of a few 3x3 filters answers most (a spatial softmax), then a hidden layer."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Linear(9, FILTERS, bias=False)
        self.hidden = nn.Linear(2 * FILTERS, HIDDEN)

    def forward(self, pictures: Tensor) -> Tensor:
        # An empty patch weighs exp(0) and all places sum to zero, so only the few others need computing.
        padded = nn.functional.pad(pictures[:, 0], (1, 1, 1, 1))
        rows = padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]
        picture, y, x = (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]).nonzero().T
        patches = padded.unfold(1, 3, 1).unfold(2, 3, 1)[picture, y, x].flatten(1)
        excess = (SHARPNESS * self.filters(patches)).clamp(max=LARGEST_LOGIT).exp() - 1
        across, down = (2 * place[:, None] / (SIDE - 1) - 1 for place in (x, y))
        terms = torch.cat([excess, excess * across, excess * down], 1)
        sums = torch.zeros(len(pictures), 3 * FILTERS).index_add(0, picture, terms).view(-1, 3, FILTERS)
        return self.hidden((sums[:, 1:] / (SIDE**2 + sums[:, :1])).flatten(1))


class Stamps(nn.Module):
    """Draws a few learned 3x3 stamps where the latents say. They start blurred, so they feel far objects."""

    def __init__(self, latents: int) -> None:
        super().__init__()
        self.places = nn.Linear(2 * latents, 2 * STAMPS)
        # Spread on a ring, or they would all make for the largest object.
        ring = torch.arange(STAMPS) * 2 * torch.pi / STAMPS
        self.places.bias.data = 0.6 * torch.cat([ring.sin(), ring.cos()])
        self.places.weight.data /= 4
        self.stamps = nn.Parameter(torch.full((STAMPS, 3, 3), 0.2))
        self.log_blur = nn.Parameter(torch.zeros(STAMPS, 1, 1))
        self._held = 0.0
        self._offsets = torch.arange(SIDE) - torch.arange(-1, 2)[:, None] - (SIDE - 1) / 2

    def hold_blurred(self, progress: float) -> None:
        """Keep every stamp blurred and inked for the first half of training.

        One that turns sharp early drowns the others' gradients, and one that fades never finds an object.
        """
        self._held = min(1, max(0, 3 - 4 * progress))

    def forward(self, latents: Tensor) -> Tensor:
        # The cubes undo the encoder's tanh.
        places = SIDE / 2 * self.places(torch.cat([latents, latents**3], 1)).view(-1, 2, STAMPS, 1, 1)
        blur = LEAST_BLUR + HELD_BLUR * self._held + FIRST_BLUR * self.log_blur.exp()
        stamps = self.stamps.abs() + HELD_INK * self._held
        rows, columns = (-(((self._offsets - places) / blur) ** 2) / 2).softmax(-1).unbind(1)
        return rows.flatten(1, 2).mT @ (stamps @ columns).flatten(1, 2)


LAYERS: dict[str, tuple[Callable[[], nn.Module], Callable[[int], nn.Module]]] = {
    "paper": (_strided, _mirrored),
    "spatial": (_Places, Stamps),
}
