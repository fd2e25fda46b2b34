"""What a replay's numbers say about the camera's timing and the recorded actions."""

from dataclasses import dataclass

import numpy as np

from acci_deploy.manifest import Manifest

# Of an action's range: enough for another processor's rounding, and too little for another frame.
_ACTION_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Timing:
    duration_s: float
    control_rate_hz: float
    camera_rate_hz: float | None
    """Stalls aside. A single frame has none."""
    camera_too_slow: bool
    longest_gap_s: float
    missing_frames: int
    """Estimated from the gaps. Unreadable frames leave gaps too."""

    @classmethod
    def measure(cls, times_ns: np.ndarray, control_rate_hz: float) -> "Timing":
        intervals = np.diff(times_ns) / 1e9
        if not intervals.size:
            return cls(0.0, control_rate_hz, None, False, 0.0, 0)
        usual = np.median(intervals)
        rate = float(1 / intervals[intervals <= 5 * max(usual, 1 / control_rate_hz)].mean())
        missing = int(np.sum(np.round(intervals / usual)[intervals > 1.75 * usual] - 1))
        too_slow = rate < 0.95 * control_rate_hz
        return cls(float(intervals.sum()), control_rate_hz, rate, too_slow, float(intervals.max()), missing)


@dataclass(frozen=True)
class Agreement:
    """How the replayed actions compare with those on a topic."""

    topic: str
    steps_compared: int
    steps_matching: int
    largest_difference: list[float]
    rms_difference: list[float]
    units: list[str]

    @classmethod
    def compare(
        cls, topic: str, replayed: np.ndarray, recorded: np.ndarray, manifest: Manifest
    ) -> "Agreement":
        """Both are (steps, actions). Steps with NaN in `recorded` are left out."""
        difference = np.abs(replayed - recorded)[np.isfinite(recorded).all(axis=1)]
        units = [action.unit for action in manifest.actions]
        if not difference.size:
            return cls(topic, 0, 0, [], [], units)
        tolerance = [_ACTION_TOLERANCE * (action.high - action.low) for action in manifest.actions]
        matching = int((difference <= tolerance).all(axis=1).sum())
        rms = np.sqrt(np.mean(difference**2, axis=0))
        return cls(topic, len(difference), matching, difference.max(axis=0).tolist(), rms.tolist(), units)

    def __str__(self) -> str:
        if not self.steps_compared:
            return f"Nothing on {self.topic} lines up with a step."
        largest = ", ".join(f"{value:.3g} {unit}" for value, unit in zip(self.largest_difference, self.units))
        return (
            f"The replayed actions match {self.topic} on {self.steps_matching} of {self.steps_compared} "
            f"steps (largest difference {largest})."
        )
