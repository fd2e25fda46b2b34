"""MIG (Chen et al., 2018) and DCI (Eastwood and Williams, 2018), from latents and the true factors."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import entropy
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mutual_info_score

from acci_train.explanation.samples import Samples

# Fewer frames get fewer bins, or chance alone would look like information.
MOST_BINS, FRAMES_A_CELL = 20, 5
TREES, DEPTH, FITTED_SHARE = 10, 8, 0.8


@dataclass(frozen=True)
class Disentanglement:
    information: np.ndarray
    """(slots, factors): their mutual information, as a share of the factor's entropy."""
    importance: np.ndarray
    """(slots, factors): how much the forest that predicts the factor relies on the slot."""
    explained: np.ndarray
    """(factors,): that forest's R² on frames it was not fitted to."""

    @property
    def scores(self) -> dict[str, float]:
        """Each is 1 for one slot a factor, and near 0 for latents that hold nothing."""
        second, first = np.sort(np.pad(self.information, [(1, 0), (0, 0)]), axis=0)[-2:]
        return {
            "mig": float(np.mean(first - second)),
            "disentanglement": _concentration(self.importance),
            "completeness": _concentration(self.importance.T),
            "informativeness": float(self.explained.clip(0).mean()),
        }


def measure_disentanglement(samples: Samples) -> Disentanglement:
    slots = [_binned(latent) for latent in samples.latents.T]
    fitted, held_out = np.split(np.arange(len(samples.latents)), [round(FITTED_SHARE * len(samples.latents))])
    information, importance, explained = [], [], []
    for values in samples.factors.values():
        factor = _binned(values)
        information.append([mutual_info_score(slot, factor) / entropy(np.bincount(factor)) for slot in slots])
        forest = RandomForestRegressor(TREES, max_depth=DEPTH, random_state=0)
        importance.append(forest.fit(samples.latents[fitted], values[fitted]).feature_importances_)
        explained.append(forest.score(samples.latents[held_out], values[held_out]))
    return Disentanglement(np.transpose(information), np.transpose(importance), np.array(explained))


def _binned(values: np.ndarray) -> np.ndarray:
    """Bins of equal count, so that neither a slot's scale nor a few misread frames matter."""
    bins = min(MOST_BINS, math.isqrt(len(values) // FRAMES_A_CELL))
    return np.digitize(values, np.quantile(values, np.arange(1, bins) / bins))


def _concentration(importance: np.ndarray) -> float:
    """One less each row's entropy as a share of the most, averaged by the row's share of the importance."""
    rows = importance[importance.any(axis=1)]
    if not len(rows):
        return 0.0
    spread = entropy(rows, base=max(2, rows.shape[1]), axis=1)
    return float(np.average(1 - spread, weights=rows.sum(axis=1)))
