"""UpdateVAE of Algorithm 3."""

import numpy as np
import torch
from torch import Tensor, nn

from acci_train.muon import muon_and_adam
from acci_train.recipes.settings import VaeSettings
from acci_train.regressor import soft_distance
from acci_train.sim.scenes import STATE
from acci_train.tasks import Task
from acci_train.vae.decoder import Decoder
from acci_train.vae.encoder import Encoder
from acci_train.vae.finder import CELL
from acci_train.vae.losses import divergence, share_slots
from acci_train.vae.pairs import Pairs, PairSource
from acci_train.vae.slots import Slots

ANCHOR_WEIGHTS = {"slots": 1, "trust": 2, "heat": 1, "fill": 0.3, "ends": 0.3, "drawn_ends": 0.3}
# A state further off than this, in half-ranges, was misread and not just imprecise.
TRUSTED_ERROR = 0.2


class VaeLearner(nn.Module):
    changed_by: Tensor
    emphasis: Tensor

    def __init__(
        self, task: Task, slots: Slots, causes: list[str], settings: VaeSettings, device: torch.device
    ) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = Encoder(task, slots, settings.channels)
        self.encoder.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.decoder = Decoder(task, slots)
        self.register_buffer(
            "changed_by", torch.from_numpy(np.array([slots.moved_by(name) for name in causes]))
        )
        self.register_buffer("emphasis", torch.ones(len(slots)))
        self.emphasis[slots.of[STATE]] = settings.state_emphasis
        self.emphasis[slots.trust] = 0
        self._state, self._trust = slots.of[STATE], slots.trust
        self.to(device)
        encoder, decoder = self.encoder, self.decoder
        outputs = [encoder.finder.to_maps, encoder.read_pose.out, encoder.read_rest.out, *decoder.modules()]
        outputs += [sweeper.get_submodule("out") for sweeper in encoder.finder.sweepers]
        self.optimizers = muon_and_adam(self, outputs, settings.learning_rate)

    def learn(
        self, source: PairSource, capacity: float, rng: np.random.Generator
    ) -> tuple[dict[str, float], list[np.ndarray]]:
        """One iteration's updates. Gives the mean losses, and what `PairScores.judge` takes."""
        history, evidence = [], []
        for _ in range(self.settings.updates):
            pairs = source.draw(self.settings.pairs, rng)
            terms, read = self(pairs, capacity, rng)
            self.zero_grad()
            terms["loss"].backward()
            for optimizer in self.optimizers:
                optimizer.step()
            history.append(torch.stack(list(terms.values())).detach())
            by_pair = (torch.stack(slots.chunk(2), 1) for slots in (read, pairs.truth))
            columns = *by_pair, torch.from_numpy(pairs.cause), torch.from_numpy(pairs.on_boundary)
            evidence.append([column[~pairs.emptied] for column in columns])
        means = dict(zip(terms, torch.stack(history).mean(0).tolist()))
        return means, [torch.cat(column).cpu().numpy() for column in zip(*evidence)]

    def forward(
        self, pairs: Pairs, capacity: float, rng: np.random.Generator
    ) -> tuple[dict[str, Tensor], Tensor]:
        """Eq. 4.12 with the anchors added, as `loss` beside its terms; and each frame's own slot means."""
        settings, count = self.settings, len(pairs.cause)
        own, log_heat, fill, ends = self.encoder(pairs.frames)
        shared = share_slots(own, self.changed_by[pairs.cause])
        latent = shared.sample(torch.from_numpy(rng.standard_normal(own.mean.shape, np.float32)).to(own.mean))

        drawn = np.flatnonzero(np.arange(2 * count) % count < settings.reconstructed_pairs)
        shown = torch.from_numpy(np.r_[np.ones(count), ~pairs.emptied]).to(own.mean)
        error, end_error = (
            shown[:, None] * (own.mean - pairs.truth),
            shown.view(-1, 1, 1, 1) * (ends - pairs.ends),
        )
        read_right = shown * (error[:, self._state].abs().amax(-1) < TRUSTED_ERROR)
        terms = {
            "reconstruction": (self.decoder(latent[drawn]) - pairs.frames[drawn]).square().sum() / len(drawn),
            "divergence": divergence(shared),
            "slots": (soft_distance(error, 0.01) @ self.emphasis).mean(),
            "trust": (own.mean[:, self._trust] - (2 * read_right - 1)).square().mean(),
            "fill": _fill_loss(fill, pairs.layers),
            "heat": self.encoder.finder.loss(log_heat, pairs.ends.flatten(1, 2)),
            "ends": soft_distance(end_error, 0.1).sum() / len(ends),
            "drawn_ends": soft_distance(self.decoder.ends(pairs.truth) - pairs.ends, 0.1).sum() / len(ends),
        }
        anchors = sum(weight * terms[name] for name, weight in ANCHOR_WEIGHTS.items())
        terms["loss"] = (
            settings.reconstruction_weight * terms["reconstruction"]
            + settings.capacity_weight * (terms["divergence"] - capacity).abs()
            + settings.anchor_weight * anchors
        )
        return terms, own.mean.detach()


def _fill_loss(logits: Tensor, layers: Tensor) -> Tensor:
    """Which cells each part fills. Nothing reads this map: it only gives the finder more to learn from."""
    cells = nn.functional.avg_pool2d(layers.float(), CELL) / 255
    shading, covered = cells[:, :-2], cells[:, -1:]
    fill = covered * shading / (shading.sum(1, keepdim=True) + 1e-6)
    return nn.functional.binary_cross_entropy_with_logits(logits, fill, reduction="sum") / len(fill)
