"""UpdateVAE of Algorithm 3."""

import numpy as np
import torch
from torch import Tensor, nn

from acci_train.recipes.settings import VaeSettings
from acci_train.sim.scenes import STATE
from acci_train.tasks import Task
from acci_train.vae.decoder import Decoder
from acci_train.vae.encoder import Encoder
from acci_train.vae.losses import divergence, share_slots, soft_distance
from acci_train.vae.muon import Muon
from acci_train.vae.pairs import Pairs, PairSource
from acci_train.vae.slots import Slots


class VaeLearner(nn.Module):
    changed_by: Tensor
    emphasis: Tensor

    def __init__(
        self, task: Task, slots: Slots, causes: list[str], settings: VaeSettings, device: torch.device
    ) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = Encoder(task, slots, settings.channels).to(memory_format=torch.channels_last)
        self.decoder = Decoder(task, len(slots))
        self.register_buffer(
            "changed_by", torch.from_numpy(np.array([slots.moved_by(name) for name in causes]))
        )
        self.register_buffer("emphasis", torch.ones(len(slots)))
        self.emphasis[slots.of[STATE]] = settings.state_emphasis
        self.to(device)
        self.optimizers = self._make_optimizers()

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
            evidence.append((*by_pair, torch.from_numpy(pairs.cause), torch.from_numpy(pairs.on_boundary)))
        means = dict(zip(terms, torch.stack(history).mean(0).tolist()))
        return means, [torch.cat(column).cpu().numpy() for column in zip(*evidence)]

    def forward(
        self, pairs: Pairs, capacity: float, rng: np.random.Generator
    ) -> tuple[dict[str, Tensor], Tensor]:
        """Eq. 4.12 with the anchors added, as `loss` beside its terms; and each frame's own slot means."""
        settings, count = self.settings, len(pairs.cause)
        own, log_heat, ends = self.encoder(pairs.frames)
        shared = share_slots(own, self.changed_by[pairs.cause])
        latent = shared.sample(torch.from_numpy(rng.standard_normal(own.mean.shape, np.float32)).to(own.mean))

        drawn = np.flatnonzero(np.arange(2 * count) % count < settings.reconstructed_pairs)
        terms = {
            "reconstruction": (self.decoder(latent[drawn]) - pairs.frames[drawn]).square().sum() / len(drawn),
            "divergence": divergence(shared),
            "slots": (soft_distance(own.mean - pairs.truth, 0.01) @ self.emphasis).mean(),
            "heat": self.encoder.finder.loss(log_heat, pairs.ends.flatten(1, 2)),
            "ends": soft_distance(ends - pairs.ends, 0.1).sum() / len(ends),
            "drawn_ends": soft_distance(self.decoder.ends(pairs.truth) - pairs.ends, 0.1).sum() / len(ends),
        }
        anchors = terms["slots"] + terms["heat"] + 0.3 * terms["ends"] + 0.3 * terms["drawn_ends"]
        terms["loss"] = (
            settings.reconstruction_weight * terms["reconstruction"]
            + settings.capacity_weight * (terms["divergence"] - capacity).abs()
            + settings.anchor_weight * anchors
        )
        return terms, own.mean.detach()

    def _make_optimizers(self) -> list[torch.optim.Optimizer]:
        """Muon for the hidden layers; Adam for biases, tables and the layers that give outputs."""
        outputs = {self.encoder.finder.to_heat[-1], self.encoder.read_pose.out, self.encoder.read_rest.out}
        layers = [layer for layer in self.encoder.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
        hidden = [layer.weight for layer in layers if layer not in outputs]
        others = [
            parameter for parameter in self.parameters() if not any(parameter is weight for weight in hidden)
        ]
        rate = self.settings.learning_rate
        return [Muon(hidden, rate), torch.optim.Adam(others, rate, betas=(0.9, 0.99), fused=True)]
