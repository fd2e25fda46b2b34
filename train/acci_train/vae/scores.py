"""EvaluatePerformance of Algorithm 3: how well each factor is mastered on the edge of its range."""

from typing import Any, NamedTuple

import numpy as np

from acci_train.recipes.settings import RandomizationSettings
from acci_train.sim.scenes import STATE
from acci_train.vae.slots import Slots


class Evidence(NamedTuple):
    """Pairs as the encoder read them, before it was trained on them. The last three are those of `Pairs`."""

    read: np.ndarray
    """(pairs, 2, slots)."""
    truth: np.ndarray
    """Like `read`. Slots that are not anchored have their own reading."""
    changed: np.ndarray
    cause: np.ndarray
    on_boundary: np.ndarray

    def leaks(self) -> np.ndarray:
        """Each slot's mean absolute change, over the pairs that share it."""
        shared = ~self.changed
        return (np.abs(self.read[:, 1] - self.read[:, 0]) * shared).sum(0) / shared.sum(0).clip(1)


def stillness(leaks: np.ndarray) -> float:
    """Eq. 4.9, from the leaks of one factor's slots. A dead slot scores 1."""
    return float(np.exp(-leaks).mean())


def slot_score(moved: np.ndarray, should_move: np.ndarray, leak: float) -> float:
    """From 0 to 1: the lesser of how well a slot follows its own factor and how still it stays under others.

    `moved` and `should_move` (pairs, size) are the changes of the slot and of the factor over pairs that
    differ in it; `leak` is the slot's mean absolute change over other pairs.
    """
    response = np.abs(moved).mean()
    if response == 0:
        return 0.0
    # Roots keep a few frames in which the robot was lost from deciding the verdict.
    slot, factor = (np.sign(change) * np.sqrt(np.abs(change)) for change in (moved, should_move))
    follows = (slot * factor).sum() / (np.linalg.norm(slot) * np.linalg.norm(factor) + 1e-12)
    return float(np.clip(min(follows, 1 - leak / response), 0, 1))


class PairScores:
    """Gathers evidence into verdicts."""

    def __init__(self, slots: Slots, causes: list[str], settings: RandomizationSettings) -> None:
        self._slots, self._causes, self._settings = slots, causes, settings
        # A row a boundary pair: read and true slots, of its first and second frame.
        self._kept = {name: np.zeros((0, 2, 2, slots.latents), np.float32) for name in causes[1:]}

    def judge(self, evidence: Evidence) -> dict[str, float]:
        """Scores of the factors that now have enough evidence."""
        if self._settings.widen_by == "returns" or not len(evidence.cause):
            return {}
        leaks, of, scores = evidence.leaks(), self._slots.of, {}
        if self._settings.widen_by == "stillness":
            return {name: stillness(leaks[of.get(name, of[STATE])]) for name in self._causes[1:]}
        for index, name in enumerate(self._causes[1:], 1):
            fresh = np.stack([evidence.read, evidence.truth], 1)[
                evidence.on_boundary & (evidence.cause == index)
            ]
            kept = np.concatenate([self._kept[name], fresh])
            if len(kept) >= self._settings.pairs_per_verdict:
                scores[name], kept = self._score(name, kept, leaks), kept[:0]
            self._kept[name] = kept
        return scores

    def state_dict(self) -> dict[str, Any]:
        return dict(self._kept)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._kept = dict(state)

    def _score(self, name: str, kept: np.ndarray, leaks: np.ndarray) -> float:
        if (where := self._slots.of.get(name)) is None:
            # Without anchors, the first frame's reading is all there is to hold the second's to.
            error = np.abs(kept[:, 0, 1] - kept[:, 1, int(self._slots.anchored)])[:, self._slots.of[STATE]]
            return float((error.max(-1) < self._settings.tolerated_state_error).mean())
        moved, should_move = (kept[:, :, 1, where] - kept[:, :, 0, where]).swapaxes(0, 1)
        return slot_score(moved, should_move, leaks[where].mean())
