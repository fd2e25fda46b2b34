"""Whether frames show the scene that a bundle was trained on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from acci_deploy.manifest import Manifest
from acci_deploy.safety.reading import LEAST_TRUST, trust_slot

# Unfamiliar frames come in runs, so a short recording of the trained scene can have this many.
_MOST_UNFAMILIAR_WHEN_TRAINED = 0.2
_MOST_UNFAMILIAR_WHEN_MIXED = 0.5


def misfit_limit(manifest: Manifest) -> float:
    """Training's limit is set by its worst clutter, and foreign scenes can come near it."""
    return min(manifest.reference.misfit_limit, 2 * manifest.reference.misfit_median)


def trust(latent: np.ndarray, manifest: Manifest) -> np.ndarray | None:
    """The encoder's belief in its own reading of the state, if it learnt one, from latents (..., slots)."""
    slot = trust_slot(manifest)
    return None if slot is None else latent[..., slot]


def is_familiar(misfit: np.ndarray | float, latent: np.ndarray, manifest: Manifest) -> np.ndarray:
    """Of one step or of many. NaN is unfamiliar."""
    fits, belief = np.asarray(misfit) <= misfit_limit(manifest), trust(latent, manifest)
    return fits if belief is None else fits & (belief >= LEAST_TRUST)


@dataclass(frozen=True)
class Scene:
    verdict: Literal["trained", "mixed", "untrained"]
    resembles_training: bool
    unfamiliar_share: float
    misfit_median: float
    misfit_limit: float

    @classmethod
    def judge(cls, misfits: np.ndarray, latents: np.ndarray, manifest: Manifest) -> "Scene":
        share = float(np.mean(~is_familiar(misfits, latents, manifest)))
        trained, mixed = share <= _MOST_UNFAMILIAR_WHEN_TRAINED, share < _MOST_UNFAMILIAR_WHEN_MIXED
        figures = share, float(np.median(misfits)), misfit_limit(manifest)
        return cls("trained" if trained else "mixed" if mixed else "untrained", trained, *figures)

    @property
    def headline(self) -> str:
        return {
            "trained": "The scene resembles training.",
            "mixed": "Only part of the recording resembles training.",
            "untrained": "This is not the trained scene.",
        }[self.verdict]
