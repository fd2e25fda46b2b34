"""Whether frames show the scene that a bundle was trained on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from acci_deploy.manifest import Manifest
from acci_deploy.readings.doubt import is_familiar

# Unfamiliar frames come in runs, so a short recording of the trained scene can have this many.
_MOST_UNFAMILIAR_WHEN_TRAINED = 0.2
_MOST_UNFAMILIAR_WHEN_MIXED = 0.5


@dataclass(frozen=True)
class Scene:
    verdict: Literal["trained", "mixed", "untrained", "unknown"]
    resembles_training: bool
    unfamiliar_share: float
    misfit_median: float
    false_alarm_rate: float | None
    """The share of well-read simulated frames that the same rule calls unfamiliar."""

    @classmethod
    def judge(cls, misfits: np.ndarray, latents: np.ndarray, manifest: Manifest) -> "Scene":
        if (limits := manifest.reference.scene) is None:
            return cls("unknown", False, np.nan, np.nan, None)
        share = float(np.mean(~is_familiar(misfits, latents, manifest)))
        trained, mixed = share <= _MOST_UNFAMILIAR_WHEN_TRAINED, share < _MOST_UNFAMILIAR_WHEN_MIXED
        figures = share, float(np.median(misfits)), limits.false_alarm_rate
        return cls("trained" if trained else "mixed" if mixed else "untrained", trained, *figures)

    @property
    def headline(self) -> str:
        return {
            "trained": "The scene resembles training.",
            "mixed": "Only part of the recording resembles training.",
            "untrained": "This is not the trained scene.",
            "unknown": "This bundle cannot tell its trained scene from others.",
        }[self.verdict]
