"""EvaluatePerformance of Algorithm 3: how well each factor is mastered on the edge of its range."""

from typing import Any

import numpy as np

from acci_train.recipes.settings import RandomizationSettings
from acci_train.sim.scenes import STATE
from acci_train.vae.slots import Slots


def slot_score(moved: np.ndarray, should_move: np.ndarray, leak: float) -> float:
    """From 0 to 1: the lesser of how well a slot follows its own factor and how still it stays under others.

    `moved` and `should_move` (pairs, size) are the changes of the slot and of the factor over pairs that
    differ in it; `leak` is the slot's mean absolute change over other pairs. Eq. 4.9 asks only for
    stillness, which a dead slot has in full.
    """
    response = np.abs(moved).mean()
    if response == 0:
        return 0.0
    # Roots keep a few frames in which the robot was lost from deciding the verdict.
    slot, factor = (np.sign(change) * np.sqrt(np.abs(change)) for change in (moved, should_move))
    follows = (slot * factor).sum() / (np.linalg.norm(slot) * np.linalg.norm(factor) + 1e-12)
    return float(np.clip(min(follows, 1 - leak / response), 0, 1))


class PairScores:
    """Gathers evidence from freshly painted pairs, before they are trained on, into verdicts."""

    def __init__(self, slots: Slots, causes: list[str], settings: RandomizationSettings) -> None:
        self._slots, self._causes, self._settings = slots, causes, settings
        self._may_move = np.array([slots.moved_by(name) for name in causes])
        # A row a boundary pair: read and true slots, of its first and second frame.
        self._evidence = {name: np.zeros((0, 2, 2, len(slots)), np.float32) for name in causes[1:]}

    def judge(
        self, read: np.ndarray, truth: np.ndarray, cause: np.ndarray, on_boundary: np.ndarray
    ) -> dict[str, float]:
        """Scores of the factors that now have enough evidence. `read` and `truth` are (pairs, 2, slots)."""
        should_stay = ~self._may_move[cause]
        leaks = (np.abs(read[:, 1] - read[:, 0]) * should_stay).sum(0) / should_stay.sum(0).clip(1)
        scores = {}
        for index, name in enumerate(self._causes[1:], 1):
            fresh = np.stack([read, truth], 1)[on_boundary & (cause == index)]
            evidence = np.concatenate([self._evidence[name], fresh])
            if len(evidence) >= self._settings.pairs_per_verdict:
                scores[name] = self._score(name, evidence, leaks)
                evidence = evidence[:0]
            self._evidence[name] = evidence
        return scores

    def state_dict(self) -> dict[str, Any]:
        return dict(self._evidence)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._evidence = dict(state)

    def _score(self, name: str, evidence: np.ndarray, leaks: np.ndarray) -> float:
        if (where := self._slots.of.get(name)) is None:
            error = np.abs(evidence[:, 0, 1] - evidence[:, 1, 1])[:, self._slots.of[STATE]]
            return float((error.max(-1) < self._settings.tolerated_state_error).mean())
        moved, should_move = (evidence[:, :, 1, where] - evidence[:, :, 0, where]).swapaxes(0, 1)
        return slot_score(moved, should_move, leaks[where].mean())
