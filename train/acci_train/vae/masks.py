"""What a pair shows without any label: if one part was repainted, the pixels that differ are that part."""

import torch
from torch import Tensor

from acci_train.regressor import soft_distance
from acci_train.tasks import Task
from acci_train.vae.decoder import Decoder, stroke_distance
from acci_train.vae.differences import Pairs
from acci_train.vae.encoder import Attended
from acci_train.vae.finder import cell_centres, cell_grid, cell_shares
from acci_train.vae.slots import Slots

MASK_WEIGHTS = {"attention": 30.0, "strokes": 1.5, "cover": 3.0}
# A pixel that differs by less than this share of the pair's greatest difference is taken for sensor noise.
FAINT = 0.2


class Masks:
    def __init__(self, decoder: Decoder, task: Task, slots: Slots, device: torch.device) -> None:
        self._decoder, side = decoder, task.camera.width
        self._to_cells = cell_shares(torch.arange(side) + 0.5 - side / 2, cell_centres(side)).to(device)
        self._cells = cell_grid(side).T.to(device)
        repaints = [slots.moved_by(part.color_factor).tolist() for part in task.parts]
        self._repaints = torch.tensor(repaints, device=device)

    def __call__(self, attended: Attended, latent: Tensor, pairs: Pairs) -> dict[str, Tensor]:
        """The repainted part should draw its attention and its stroke. Each stroke meets its place."""
        count = len(pairs.changed)
        log_attention, places = (values[: 2 * count] for values in attended)
        repainted = (pairs.changed[:, None] == self._repaints).all(-1) & self._repaints.any(-1)
        masks = (repainted[..., None] * self.differing(pairs)[:, None]).repeat(2, 1, 1)
        ends = self._decoder.ends(latent)
        astray = soft_distance(stroke_distance(ends, places.detach()[..., None]), 1)
        # Otherwise a neighbour's stroke may stretch over a long part first, and take its colour.
        uncovered = soft_distance(stroke_distance(ends, self._cells), 1)
        terms = {"attention": -masks * log_attention, "strokes": astray, "cover": masks * uncovered}
        return {name: term.sum((1, 2)).mean() for name, term in terms.items()}

    def differing(self, pairs: Pairs) -> Tensor:
        """(pairs, cells): each cell's share of the difference between the two frames."""
        first, second = pairs.frames[: 2 * len(pairs.changed)].chunk(2)
        change = (first - second).abs().sum(1)
        change = (change - FAINT * change.amax((1, 2), keepdim=True)).clamp(min=0)
        shares = (self._to_cells.T @ change @ self._to_cells).flatten(1)
        return shares / (shares.sum(-1, keepdim=True) + 1e-6)
