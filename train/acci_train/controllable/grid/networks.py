"""The networks of the paper's Figure 9: two autoencoders whose pictures add up, and a policy a latent."""

import torch
from torch import Tensor, nn

from acci_train.controllable.grid.layers import HIDDEN, LAYERS
from acci_train.controllable.grid.settings import Networks
from acci_train.controllable.grid.worlds import ACTIONS, SIDE

# Stretches the policies' logits, so that they commit to an action while the latents are still forming.
POLICY_GAIN = 10.0


class Autoencoder(nn.Module):
    def __init__(self, latents: int, settings: Networks, variational: bool = False) -> None:
        super().__init__()
        trunk, decoder = LAYERS[settings.layers]
        self.trunk = trunk()
        self.head = nn.Linear(HIDDEN, latents)
        self.log_variance = nn.Linear(HIDDEN, latents) if variational else None
        self.decoder = decoder(latents)

    def encode(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The latents of pictures (n, 24, 24), and the hidden layer under them."""
        hidden = self.trunk(pictures[:, None])
        latents = self.head(hidden)
        return latents if self.log_variance else latents.tanh(), hidden

    def decode(self, latents: Tensor) -> Tensor:
        return self.decoder(latents).view(-1, SIDE, SIDE)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The reconstruction, and a VAE's mean divergence from its prior in nats."""
        latents, hidden = self.encode(pictures)
        if self.log_variance is None or not self.training:
            return self.decode(latents), torch.zeros(())
        log_variance = self.log_variance(hidden)
        divergence = (latents**2 + log_variance.exp() - log_variance - 1).sum(1).mean() / 2
        return self.decode(latents + torch.randn_like(latents) * (log_variance / 2).exp()), divergence


class Policies(nn.Module):
    def __init__(self, settings: Networks) -> None:
        super().__init__()
        self._sees_state = settings.policies_see_state
        self.head = nn.Linear(HIDDEN, len(ACTIONS) ** 2)

    def forward(self, hidden: Tensor) -> Tensor:
        """Probabilities (n, latents, actions), from the encoder's hidden layer."""
        logits = self.head(hidden) if self._sees_state else POLICY_GAIN * self.head(torch.zeros_like(hidden))
        return logits.view(-1, len(ACTIONS), len(ACTIONS)).softmax(-1)


class Model(nn.Module):
    """Either half may be missing: the Thomas model has only the first, and an autoencoder the second."""

    def __init__(self) -> None:
        super().__init__()
        self.controllable: Autoencoder | None = None
        self.policies: Policies | None = None
        self.uncontrollable: Autoencoder | None = None

    @property
    def halves(self) -> list[Autoencoder]:
        return [half for half in (self.controllable, self.uncontrollable) if half]
