"""The PCA of the latents that the policy meets, beside the critic's values (section 5.4.2)."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.feature_selection import r_regression

# The thesis's number: its frames have seven causes.
COMPONENTS = 7


@dataclass(frozen=True)
class Component:
    variance: float
    """Its share of the latents' variance."""
    slot: str
    """The slot that weighs most in it."""
    value_correlation: float


@dataclass(frozen=True)
class Embedding:
    points: np.ndarray
    """(frames, components)."""
    values: np.ndarray
    components: list[Component]


def embed(latents: np.ndarray, values: np.ndarray, slots: list[str]) -> Embedding:
    """The latents (frames, slots) are in the networks' own scale, where no unit outweighs another."""
    pca = PCA(min(COMPONENTS, *latents.shape), svd_solver="full")
    points = pca.fit_transform(latents)
    described = zip(pca.explained_variance_ratio_, np.abs(pca.components_), r_regression(points, values))
    components = [
        Component(float(share), slots[weights.argmax()], float(correlation))
        for share, weights, correlation in described
    ]
    return Embedding(points, values, components)
