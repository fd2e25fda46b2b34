"""Checks on when frames arrive, and on their stamps. The camera's clock may be far from the robot's."""

from acci_deploy.safety.faults import Fault, Streak

# Two quartz clocks drift apart by less than this, and a queue that fills does so far faster.
_CLOCK_DRIFT = 200e-6
_LATE_FRAMES, _REPEATED_STAMPS = 3, 2


class StampCheck:
    def __init__(self, most_late_ns: int) -> None:
        self._most_late_ns = most_late_ns
        self._late, self._repeated = Streak(_LATE_FRAMES), Streak(_REPEATED_STAMPS)
        self._previous = 0, 0
        self.late_ns = 0.0
        """How much longer than the promptest frame the latest one took to arrive."""

    @property
    def doubtful(self) -> bool:
        return bool(self._repeated.length)

    def accept_delay(self) -> None:
        """Measure from the present delay, as after a camera's restart."""
        self._previous = self._previous[0], 0
        self.late_ns = 0.0

    def check(self, stamp_ns: int, arrival_ns: int) -> Fault | None:
        (last_stamp_ns, last_arrival_ns), self._previous = self._previous, (stamp_ns, arrival_ns)
        by_stamp, by_arrival = stamp_ns - last_stamp_ns, arrival_ns - last_arrival_ns
        comparable = stamp_ns and last_stamp_ns and last_arrival_ns and min(by_stamp, by_arrival) >= 0
        growth = (1 - _CLOCK_DRIFT) * by_arrival - by_stamp
        self.late_ns = max(0.0, self.late_ns + growth) if comparable else 0.0
        late = self._late.reached(self.late_ns > self._most_late_ns)
        if self._repeated.reached(stamp_ns != 0 and by_stamp == 0):
            return Fault("frozen", "the camera repeats one stamp. Restart its driver.")
        if late:
            return Fault(
                "late",
                f"frames arrive {self.late_ns / 1e6:.0f} ms later than they did, so a queue is filling. "
                "Lower the camera's size or rate.",
            )
        return None
