"""Where the node's guard would have tripped on a recording."""

import math
from dataclasses import dataclass

import numpy as np

from acci_deploy.manifest import Manifest
from acci_deploy.policy import Step
from acci_deploy.replay.schedule import Cue
from acci_deploy.safety import Guard

_SAME_TRIP_S = 1.0


@dataclass
class Trip:
    step: int
    """The row of steps.csv, from 0, at which it was found."""
    time_s: float
    until_s: float
    """The fault stood, or kept coming back, until then."""
    cause: str
    detail: str


class TripFinder:
    """Arms a guard with its default settings, and again after each trip, to find every one."""

    def __init__(self, manifest: Manifest) -> None:
        self._guard = Guard(manifest)
        self._unmeasured = [np.nan] * (len(manifest.measured_joints) - len(manifest.encoders))
        self._steps = self._previous_ns = self._blind_steps = 0
        self.trips: list[Trip] = []

    def add(self, cue: Cue, step: Step) -> None:
        guard, time_s = self._guard, cue.time_ns / 1e9
        guard.measure(np.array([*cue.encoders, *self._unmeasured]))
        guard.arm(self._previous_ns)
        guard.tick(cue.answered_ns)
        # Where the node's steps go on across a gap, it was the recorder that missed frames.
        if guard.fault and guard.fault.cause == "stalled" and cue.history_known:
            began_s = time_s - (cue.answered_ns - self._previous_ns - guard.stall_ns) / 1e9
            self._note(max(0.0, min(began_s, time_s)), time_s)
        guard.filter(step, cue.frame.header_ns, cue.answered_ns)
        self._note(time_s, time_s)
        self._blind_steps += any(map(math.isnan, cue.encoders))
        self._steps, self._previous_ns = self._steps + 1, cue.answered_ns

    def notes(self) -> list[str]:
        blind = f"Steps with no fresh encoder position, whose actions mean nothing: {self._blind_steps}."
        notes = [blind] if self._blind_steps else []
        if not self.trips:
            return notes
        first, count = self.trips[0], len(self.trips)
        more = f" summary.json lists all {count} trips." if count > 1 else ""
        return [*notes, f"The guard would trip at {first.time_s:.2f} s, {first.cause}: {first.detail}{more}"]

    def _note(self, time_s: float, until_s: float) -> None:
        if not (fault := self._guard.fault):
            return
        latest = next((trip for trip in reversed(self.trips) if trip.cause == fault.cause), None)
        if latest and time_s - latest.until_s <= _SAME_TRIP_S:
            latest.until_s = until_s
        else:
            self.trips.append(Trip(self._steps, time_s, until_s, fault.cause, fault.detail))
