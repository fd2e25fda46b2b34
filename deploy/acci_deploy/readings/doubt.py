"""Whether a frame shows the trained scene: the one rule behind the guard, `replay` and the diagnostics."""

import numpy as np
from numpy.typing import ArrayLike

from acci_deploy.manifest import Manifest, Slot

TRUST = "state.trust"


def trust_slot(slots: list[Slot], usual_latent: ArrayLike) -> int | None:
    """Where the latent holds the encoder's belief in its own reading of the state, if it learnt one."""
    usual = np.asarray(usual_latent)
    return next((i for i, slot in enumerate(slots) if slot.name == TRUST and usual[i] > 0.75), None)


def doubt_of(misfit: ArrayLike, latent: np.ndarray, usual_misfit: float, trust: int | None) -> np.ndarray:
    """The doublings of the misfit above its usual value, plus the encoder's distrust of its reading."""
    doublings = np.log2(np.maximum(np.divide(misfit, usual_misfit), 1))
    return doublings if trust is None else doublings + 1 - latent[..., trust]


def excess_doubt(misfit: ArrayLike | None, latent: np.ndarray, manifest: Manifest) -> np.ndarray:
    """How far one step's doubt, or many steps', lies above the bundle's limit. Zero if it cannot say."""
    limits = manifest.reference.scene
    if limits is None or misfit is None:
        return np.zeros(latent.shape[:-1])
    return doubt_of(misfit, latent, limits.misfit_median, limits.trust_slot) - limits.doubt_limit


def is_familiar(misfit: ArrayLike | None, latent: np.ndarray, manifest: Manifest) -> np.ndarray:
    """Of one step or of many. NaN is unfamiliar."""
    return excess_doubt(misfit, latent, manifest) <= 0
