"""UpdateVAE of Algorithm 3."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from acci_train import hardware
from acci_train.muon import muon_and_adam
from acci_train.recipes.settings import VaeSettings
from acci_train.tasks import Task
from acci_train.vae import losses
from acci_train.vae.anchors import ANCHOR_WEIGHTS, Anchors
from acci_train.vae.attention import AttentionEncoder
from acci_train.vae.decoder import Decoder
from acci_train.vae.differences import Pairs
from acci_train.vae.encoder import Encoder
from acci_train.vae.losses import Posterior
from acci_train.vae.masks import MASK_WEIGHTS, Masks
from acci_train.vae.plain import PlainDecoder, PlainEncoder
from acci_train.vae.scores import Evidence
from acci_train.vae.slots import Slots


class Lesson(NamedTuple):
    """What one update saw. It stays on the device until the iteration is summed up."""

    terms: dict[str, Tensor]
    evidence: tuple[Tensor, ...]
    """The fields of `Evidence`."""


class VaeLearner(nn.Module):
    encoder: Encoder | AttentionEncoder | PlainEncoder
    decoder: Decoder | PlainDecoder

    def __init__(self, task: Task, slots: Slots, settings: VaeSettings, device: torch.device) -> None:
        super().__init__()
        self.settings, self._slots, self._anchors, self._masks = settings, slots, None, None
        if settings.anchored:
            self.encoder, self.decoder = Encoder(task, slots, settings.channels), Decoder(task, slots)
            self._anchors = Anchors(self.encoder.to(device), self.decoder, slots, settings.state_emphasis)
        elif settings.architecture == "attention":
            self.encoder = AttentionEncoder(task, slots, settings.channels)
            self.decoder = Decoder(task, slots)
            self._masks = Masks(self.decoder, task, slots, device) if settings.masks else None
        else:
            self.encoder = PlainEncoder(task.camera.width, slots.latents, settings)
            self.decoder = PlainDecoder(task.camera.width, slots.latents, settings)
        self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.encoder.use_bfloat16 = hardware.has_bfloat16(device)
        if settings.optimizer == "muon":
            outputs = [*self.encoder.output_layers, *self.decoder.output_layers]
            self.optimizers = muon_and_adam(self, outputs, settings.learning_rate)
        else:
            decayed = {"params": self.decoder.parameters(), "weight_decay": settings.decoder_decay}
            groups: list[dict[str, Any]] = [{"params": self.encoder.parameters()}, decayed]
            self.optimizers = [torch.optim.Adam(groups, settings.learning_rate, fused=True)]

    def encode(self, frames: Tensor) -> Tensor:
        """The scaled slots (n, slots) of still scenes (n, 3, side, side), with gradients to the pixels."""
        stack = frames.repeat(1, self.settings.stacked_frames, 1, 1)
        return self._slots.read(self.eval().encoder(stack).posterior)

    def decode(self, slots: Tensor) -> Tensor:
        """The newest frame (n, 3, side, side) that scaled slots describe."""
        return self.decoder(slots[:, : self._slots.latents])[:, -3:].clamp(0, 1)

    def learn(self, batches: Iterable[Pairs], capacity: float, rng: np.random.Generator) -> list[Lesson]:
        self.train()
        return [self.update(pairs, capacity, rng) for pairs in batches]

    def update(self, pairs: Pairs, capacity: float, rng: np.random.Generator) -> Lesson:
        terms, read = self(pairs, capacity, rng)
        for optimizer in self.optimizers:
            optimizer.zero_grad()
        terms["loss"].backward()
        for optimizer in self.optimizers:
            optimizer.step()
        count, truth = len(pairs.cause), pairs.labels.truth if pairs.labels else read
        by_pair = (torch.stack([slots[:count], slots[count : 2 * count]], 1) for slots in (read, truth))
        evidence = *by_pair, pairs.changed, pairs.cause, pairs.on_boundary
        return Lesson({name: term.detach() for name, term in terms.items()}, evidence)

    def forward(
        self, pairs: Pairs, capacity: float, rng: np.random.Generator
    ) -> tuple[dict[str, Tensor], Tensor]:
        """Eq. 4.12 plus any anchors or masks, as `loss` beside its terms; and each frame's own means."""
        settings, count, device = self.settings, len(pairs.cause), pairs.frames.device
        reading = self.encoder(pairs.frames)
        posterior = self._shared(reading.posterior, pairs.changed) if count else reading.posterior
        if settings.variational:
            latent = posterior.sample(hardware.upload(rng.standard_normal(posterior.mean.shape), device))
        else:
            latent = posterior.mean
        drawn, frames = latent, pairs.frames[: len(latent)]
        if count and settings.reconstructed_pairs:
            rows = np.flatnonzero(np.arange(2 * count) % count < settings.reconstructed_pairs)
            drawn, frames = (values[hardware.upload(rows, device)] for values in (latent, frames))
        error = losses.bernoulli_error if settings.likelihood == "bernoulli" else losses.squared_error
        terms = {
            "reconstruction": error(self.decoder(drawn), frames),
            "divergence": losses.divergence(posterior),
        }
        loss = settings.reconstruction_weight * terms["reconstruction"]
        loss = loss + settings.capacity_weight * (terms["divergence"] - capacity).abs()
        if self._anchors and pairs.labels:
            terms |= self._anchors(reading, pairs.labels)
            loss = loss + settings.anchor_weight * sum(
                terms[name] * by for name, by in ANCHOR_WEIGHTS.items()
            )
        if self._masks:
            terms |= self._masks(reading.found, latent, pairs)
            loss = loss + sum(terms[name] * by for name, by in MASK_WEIGHTS.items())
        return terms | {"loss": loss}, reading.posterior.mean.detach()

    def _shared(self, own: Posterior, changed: Tensor) -> Posterior:
        """The pairs' posteriors. Single frames beside them are there for the anchors alone."""
        paired = Posterior(*(values[: 2 * len(changed)] for values in own))
        if self.settings.sharing == "none":
            return paired
        return losses.share_slots(
            paired, changed if self.settings.sharing == "known" else losses.infer_changed(paired)
        )


def sum_up(lessons: list[Lesson]) -> tuple[dict[str, float], Evidence]:
    """The mean of each term, and the evidence on the host."""
    terms, evidence = zip(*lessons)
    means = {name: torch.stack([each[name] for each in terms]).mean().item() for name in terms[0]}
    return means, Evidence(*(torch.cat(column).cpu().numpy() for column in zip(*evidence)))
