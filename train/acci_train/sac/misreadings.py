"""The encoder's real errors over whole episodes, lent to robots that have no camera."""

from typing import Any

import numpy as np

from acci_train.recipes.settings import CollectionSettings
from acci_train.sim.scenes import STATE, Scenes, take
from acci_train.tasks.factors import CAMERA_FACTORS
from acci_train.vae.slots import Slots

KEPT_EPISODES = 256


class Misreadings:
    """A frame costs fifty times a step of physics, and SAC needs far more steps than kinds of error.

    A blind robot reads its own pose with the errors that a seeing one made, in the order that it made them.
    So it meets the encoder's lasting biases and its runs of lost frames, which drawn noise would not have.
    """

    def __init__(self, slots: Slots, settings: CollectionSettings) -> None:
        self._slots, self._steps = slots, settings.episode_steps
        self._seeing = settings.test_robots + settings.robots
        episode = self._steps + 1, slots.pose.stop
        self._episodes = np.zeros((KEPT_EPISODES, *episode), np.float32)
        self._unfinished = np.zeros((self._seeing, *episode), np.float32)
        self._borrowed, self._added = np.zeros(settings.blind_robots, int), 0
        # Until a real episode has ended, there is one without errors.
        self._episodes[0, :, slots.trust] = 1
        self._episodes[0, :, [joint.slots[0] for joint in slots.joints if len(joint.slots) == 2]] = 1

    def lend(
        self, read: np.ndarray, scenes: Scenes, step: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The blind robots' pose slots, given the seeing ones'. `scenes` and `step` list the seeing first."""
        seen, unseen = take(scenes, np.s_[: self._seeing]), take(scenes, np.s_[self._seeing :])
        seen_step, blind_step = np.split(step, [self._seeing])
        going = np.flatnonzero(seen_step <= self._steps)
        self._unfinished[going, seen_step[going]] = self._moved(read, seen, -1)[going]
        for episode in self._unfinished[seen_step == self._steps]:
            self._episodes[self._added % KEPT_EPISODES] = episode
            self._added += 1
        starting = blind_step == 0
        self._borrowed[starting] = rng.integers(np.clip(self._added, 1, KEPT_EPISODES), size=starting.sum())
        return self._moved(self._episodes[self._borrowed, blind_step], unseen, 1)

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("_episodes", "_unfinished", "_borrowed", "_added")}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def _moved(self, poses: np.ndarray, scenes: Scenes, sign: int) -> np.ndarray:
        """Pose slots with the robots' true joints and shapes added or taken off. Angles are turned."""
        slots = self._slots
        poses, state = poses.copy(), slots.scaled_state(scenes[STATE])
        for name, where in slots.of.items():
            if name not in (STATE, *CAMERA_FACTORS) and where.stop <= slots.pose.stop:
                poses[:, where] += sign * (scenes[name] - slots.centre[where]) / slots.half_range[where]
        for joint, position in zip(slots.joints, scenes[STATE].T):
            first, last = joint.slots[0], joint.slots[-1]
            if first == last:
                poses[:, first] += sign * state[:, first]
            else:
                turned = (poses[:, first] + 1j * poses[:, last]) * np.exp(1j * sign * position)
                poses[:, first], poses[:, last] = turned.real, turned.imag
        return poses
