"""A small, bounded, timed motion that stands in for the policy, so that any rig can be recorded."""

import math

import numpy as np

from acci_deploy.manifest import Manifest
from acci_deploy.safety.guard import Guard

# Each burst goes out and back once, and the next goes the other way. Slow ones show the motor's gain,
# fast ones its delay.
_BURSTS_HZ = (1.0, 2.0, 1.5)
_RESERVE = 0.2  # The share of the amplitude that is kept for corrections.
_CORRECTION_RAD_S = 6.0
_SETTLE_S = 0.5


class Probe:
    """Plays a cosine a burst. Its two integrals return to zero, so a free mass ends where it began.

    Commands are held for uneven times, which would leave it drifting. So what was really held is integrated,
    and steered back to the plan. Actions take turns, two bursts each.
    """

    def __init__(self, manifest: Manifest, guard: Guard, share: float, seconds: float) -> None:
        """The motion takes `share` of each action's reach, or less under the guard's cap."""
        # A servo's safe action follows it, so the motion is laid around where it stands now.
        self._centre = guard.safe
        reach = np.array([(action.high - action.low) / 2 for action in manifest.actions])
        narrow, wide = np.sort([guard.high - guard.safe, guard.safe - guard.low], axis=0)
        # An action that rests on one of its limits can only be probed one way. The guard cuts off the other.
        self._amplitude = np.minimum(share * reach, np.where(narrow > 0, narrow, wide))
        self._period_s = 1 / manifest.control_rate_hz
        self._seconds = seconds
        self._fastest_hz = manifest.control_rate_hz / 8
        self._start_ns: int | None = None
        self._time_s = 0.0
        self._held, self._speed, self._travel = np.zeros((3, len(reach)))

    @property
    def finished(self) -> bool:
        return self._time_s >= self._seconds

    def command(self, time_ns: int) -> np.ndarray:
        """The command from `time_ns` on. The first call starts the motion."""
        if self._start_ns is None:
            self._start_ns = time_ns
        time_s = (time_ns - self._start_ns) / 1e9
        held_s, self._time_s = time_s - self._time_s, time_s
        self._travel += (self._speed + self._held * held_s / 2) * held_s
        self._speed += self._held * held_s
        _, speed, travel = self._plan(time_s)
        push, *_ = self._plan(time_s + self._period_s / 2)
        rate = min(_CORRECTION_RAD_S, 0.25 / self._period_s)
        correction = 2 * rate * (speed - self._speed) + rate**2 * (travel - self._travel)
        self._held = np.clip(push + correction, -1, 1) * (not self.finished)
        return self._centre + self._amplitude * self._held

    def _plan(self, time_s: float) -> np.ndarray:
        """The push and its two integrals (3, actions), for an amplitude of 1."""
        plan = np.zeros((3, len(self._amplitude)))
        burst, start_s = 0, 0.0
        while True:
            hz = min(_BURSTS_HZ[burst // 2 // len(self._amplitude) % len(_BURSTS_HZ)], self._fastest_hz)
            if start_s + 1 / hz > self._seconds - _SETTLE_S:
                return plan
            if time_s < start_s + 1 / hz:
                break
            burst, start_s = burst + 1, start_s + 1 / hz
        omega = 2 * math.pi * hz
        phase = omega * (time_s - start_s)
        shape = math.cos(phase), math.sin(phase) / omega, (1 - math.cos(phase)) / omega**2
        plan[:, burst // 2 % len(self._amplitude)] = np.multiply(shape, (-1) ** burst * (1 - _RESERVE))
        return plan
