"""The decoder: draws each part as a rounded stroke, placed and coloured by the latent."""

import torch
from torch import Tensor, nn

from acci_train.regressor import Regressor
from acci_train.tasks import Task
from acci_train.vae.slots import Slots


class Decoder(nn.Module):
    """Strokes stay sharp and learn from few frames, where deconvolutions blur a pole for a long time."""

    pixels: Tensor
    from_slots: Tensor

    def __init__(self, task: Task, slots: Slots) -> None:
        super().__init__()
        self._parts = parts = len(task.parts)
        self._side = side = task.camera.width
        self.place = Regressor(len(slots), 4 * parts, 64)
        # A colour that has slots is drawn straight from them. Only the others are learned.
        from_slots = torch.zeros(3, parts + 1, len(slots))
        for index, name in enumerate([*(part.color_factor for part in task.parts), "backdrop"]):
            if name in slots.of:
                from_slots[:, index, slots.of[name]] = torch.eye(3)
        self.register_buffer("from_slots", from_slots.flatten(0, 1))
        self.paint = nn.Linear(len(slots), 3 * (parts + 1))
        if not slots.anchored:
            # Otherwise the backdrop's many pixels would rule the latent before the strokes had a use for it.
            self.paint.weight.requires_grad_(False).zero_()
            self.paint.bias.data.view(3, -1)[:, -1] = -1
        self.log_radius = nn.Parameter(torch.zeros(parts, 1))
        self.depth_order = nn.Parameter(torch.zeros(parts, 1))
        line = torch.arange(side) + 0.5 - side / 2
        self.register_buffer("pixels", torch.stack([line.repeat(side), line.repeat_interleave(side)]))

    @property
    def output_layers(self) -> list[nn.Module]:
        return list(self.modules())

    def ends(self, latent: Tensor) -> Tensor:
        """Where scaled slots put each part's ends: (n, parts, 2, 2) in pixels from the centre."""
        return self.place(latent).view(-1, self._parts, 2, 2) * (self._side / 8)

    def forward(self, latent: Tensor) -> Tensor:
        """Frames (n, 3, side, side), nominally between 0 and 1."""
        distance = stroke_distance(self.ends(latent), self.pixels)
        cover = (0.5 + 0.8 * (self.log_radius.exp() - distance)).clamp(0, 1)

        claim = cover * (4 * self.depth_order).exp()
        robot = cover.sum(1, keepdim=True).clamp(max=1)
        weights = torch.cat([robot * claim / (claim.sum(1, keepdim=True) + 1e-6), 1 - robot], 1)
        scaled = latent @ self.from_slots.T + (1 - self.from_slots.sum(1)) * self.paint(latent)
        colors = (scaled.view(-1, 3, self._parts + 1) + 1) / 2
        return (colors @ weights).view(-1, 3, self._side, self._side)


def stroke_distance(ends: Tensor, points: Tensor) -> Tensor:
    """(n, parts, p): how far points (..., 2, p) lie from the lines between `ends` (n, parts, 2, 2)."""
    start, end = ends[..., None].unbind(2)
    span, offset = end - start, points - start
    along = ((offset * span).sum(2, keepdim=True) / (span.square().sum(2, keepdim=True) + 1e-3)).clamp(0, 1)
    return ((offset - along * span).square().sum(2) + 1e-3).sqrt()
