"""UpdateVAE of Algorithm 3."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from acci_train.hardware import upload
from acci_train.muon import muon_and_adam
from acci_train.recipes.settings import VaeSettings
from acci_train.regressor import soft_distance
from acci_train.sim.scenes import STATE
from acci_train.tasks import Task
from acci_train.vae.decoder import Decoder
from acci_train.vae.encoder import Encoder
from acci_train.vae.losses import Posterior, divergence, share_slots
from acci_train.vae.pairs import Pairs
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

    def encode(self, frames: Tensor) -> Tensor:
        """The scaled latent (n, slots) of frames (n, 3, side, side), with gradients down to the pixels."""
        return self.eval().encoder(frames).posterior.mean

    def learn(
        self, batches: Iterable[Pairs], capacity: float, rng: np.random.Generator
    ) -> tuple[dict[str, float], list[np.ndarray]]:
        """An update on each batch. Gives the mean losses, and what `PairScores.judge` takes."""
        self.train()
        history, slots, causes = [], [], []
        for pairs in batches:
            terms, read = self(pairs, capacity, rng)
            for optimizer in self.optimizers:
                optimizer.zero_grad()
            terms["loss"].backward()
            for optimizer in self.optimizers:
                optimizer.step()
            history.append(torch.stack(list(terms.values())).detach())
            both = torch.stack([read, pairs.labels.truth])[:, : 2 * len(pairs.cause)]
            slots.append(torch.stack(both.chunk(2, 1), 2))
            causes.append((pairs.cause, pairs.on_boundary))
        means = dict(zip(terms, torch.stack(history).mean(0).tolist())) | {"capacity": capacity}
        return means, [*torch.cat(slots, 1).cpu().numpy(), *map(np.concatenate, zip(*causes))]

    def forward(
        self, pairs: Pairs, capacity: float, rng: np.random.Generator
    ) -> tuple[dict[str, Tensor], Tensor]:
        """Eq. 4.12 with the anchors added, as `loss` beside its terms; and each frame's own slot means."""
        settings, count, device = self.settings, len(pairs.cause), pairs.frames.device
        own, log_heat, fill, ends = self.encoder(pairs.frames)
        paired = Posterior(*(values[: 2 * count] for values in own))
        shared = share_slots(paired, self.changed_by[upload(pairs.cause, device)])
        latent = shared.sample(upload(rng.standard_normal(shared.mean.shape), device))

        drawn = upload(np.flatnonzero(np.arange(2 * count) % count < settings.reconstructed_pairs), device)
        truth, true_ends, true_fill, shown = pairs.labels
        error, end_error = shown[:, None] * (own.mean - truth), shown.view(-1, 1, 1, 1) * (ends - true_ends)
        read_right = shown * (error[:, self._state].abs().amax(-1) < TRUSTED_ERROR)
        terms = {
            "reconstruction": (self.decoder(latent[drawn]) - pairs.frames[drawn]).square().sum() / len(drawn),
            "divergence": divergence(shared),
            "slots": (soft_distance(error, 0.01) @ self.emphasis).mean(),
            "trust": (own.mean[:, self._trust] - (2 * read_right - 1)).square().mean(),
            "fill": nn.functional.binary_cross_entropy_with_logits(fill, true_fill, reduction="sum")
            / len(fill),
            "heat": self.encoder.finder.loss(log_heat, true_ends.flatten(1, 2)),
            "ends": soft_distance(end_error, 0.1).sum() / len(ends),
            "drawn_ends": soft_distance(self.decoder.ends(truth) - true_ends, 0.1).sum() / len(ends),
        }
        anchors = sum(weight * terms[name] for name, weight in ANCHOR_WEIGHTS.items())
        terms["loss"] = (
            settings.reconstruction_weight * terms["reconstruction"]
            + settings.capacity_weight * (terms["divergence"] - capacity).abs()
            + settings.anchor_weight * anchors
        )
        return terms, own.mean.detach()
