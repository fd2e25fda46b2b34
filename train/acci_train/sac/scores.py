"""Scores for the factors that no frame shows, from the episodes that ran on the edge of their range."""

from collections import defaultdict
from statistics import fmean

from acci_train.recipes.settings import RandomizationSettings
from acci_train.sac.fleet import Finished


class EpisodeScores:
    def __init__(self, settings: RandomizationSettings) -> None:
        self._needed = settings.episodes_per_verdict
        self._successes: dict[str, list[float]] = defaultdict(list)

    def judge(self, episodes: list[Finished]) -> dict[str, float]:
        """Scores of the factors that now have enough episodes."""
        for episode in episodes:
            if episode.on_boundary:
                self._successes[episode.on_boundary].append(episode.late_success)
        ready = [name for name, successes in self._successes.items() if len(successes) >= self._needed]
        return {name: min(max(fmean(self._successes.pop(name)), 0), 1) for name in ready}

    def state_dict(self) -> dict[str, list[float]]:
        return dict(self._successes)

    def load_state_dict(self, state: dict[str, list[float]]) -> None:
        self._successes = defaultdict(list, state)
