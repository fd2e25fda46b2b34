"""The losses that tie the keypoint networks to what the simulator knows."""

import torch
from torch import Tensor
from torch.nn import functional

from acci_train.regressor import soft_distance
from acci_train.sim.scenes import STATE
from acci_train.vae.decoder import Decoder
from acci_train.vae.differences import Labels
from acci_train.vae.encoder import Encoder, Found, Reading
from acci_train.vae.slots import Slots

ANCHOR_WEIGHTS = {"slots": 1, "trust": 2, "heat": 1, "fill": 0.3, "ends": 0.3, "drawn_ends": 0.3}
# A state further off than this, in half-ranges, was misread and not just imprecise.
TRUSTED_ERROR = 0.2


class Anchors:
    def __init__(self, encoder: Encoder, decoder: Decoder, slots: Slots, state_emphasis: float) -> None:
        self._finder, self._decoder = encoder.finder, decoder
        self._state, self._trust = slots.of[STATE], slots.trust
        self._emphasis = torch.ones(len(slots), device=encoder.geometry_mean.device)
        self._emphasis[self._state], self._emphasis[self._trust] = state_emphasis, 0

    def __call__(self, reading: Reading, labels: Labels) -> dict[str, Tensor]:
        assert isinstance(reading.found, Found)
        (log_heat, fill, ends), mean, shown = reading.found, reading.posterior.mean, labels.shown
        error, end_error = (
            shown[:, None] * (mean - labels.truth),
            shown.view(-1, 1, 1, 1) * (ends - labels.ends),
        )
        read_right = shown * (error[:, self._state].abs().amax(-1) < TRUSTED_ERROR)
        return {
            "slots": (soft_distance(error, 0.01) @ self._emphasis).mean(),
            "trust": (mean[:, self._trust] - (2 * read_right - 1)).square().mean(),
            # Nothing reads this map. It only gives the finder more to learn from.
            "fill": functional.binary_cross_entropy_with_logits(fill, labels.fill, reduction="sum")
            / len(fill),
            "heat": self._finder.loss(log_heat, labels.ends.flatten(1, 2)),
            "ends": soft_distance(end_error, 0.1).sum() / len(ends),
            "drawn_ends": soft_distance(self._decoder.ends(labels.truth) - labels.ends, 0.1).sum()
            / len(ends),
        }
