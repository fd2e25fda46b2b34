"""Checks on when frames arrive, and on their stamps. The camera's clock may be far from the robot's."""

from acci_deploy.safety.faults import Fault, Streak

# Two quartz clocks drift apart by less than this, and a queue that fills does so far faster.
_CLOCK_DRIFT = 200e-6
_LATE_FRAMES, _REPEATED_STAMPS = 3, 2


class StampCheck:
    def __init__(self, most_late_ns: int) -> None:
        self._most_late_ns = most_late_ns
        self._late, self._repeated = Streak(_LATE_FRAMES), Streak(_REPEATED_STAMPS)
        self._stamp_ns = 0
        self._arrival_ns: int | None = None
        self._late_ns = 0.0  # How much longer than the promptest frame the latest took to arrive.

    @property
    def doubtful(self) -> bool:
        return bool(self._repeated.length)

    def accept_delay(self) -> None:
        """Measure from the present delay, as after a camera's restart."""
        self._arrival_ns = None
        self._late_ns = 0.0

    def check(self, stamp_ns: int, arrival_ns: int) -> Fault | None:
        by_stamp = stamp_ns - self._stamp_ns
        if stamp_ns and self._stamp_ns and by_stamp >= 0 and self._arrival_ns is not None:
            growth = (1 - _CLOCK_DRIFT) * (arrival_ns - self._arrival_ns) - by_stamp
            self._late_ns = max(0.0, self._late_ns + growth)
        else:
            self._late_ns = 0.0
        self._stamp_ns, self._arrival_ns = stamp_ns, arrival_ns
        late = self._late.reached(self._late_ns > self._most_late_ns)
        if self._repeated.reached(stamp_ns != 0 and by_stamp == 0):
            return Fault("frozen", "the camera repeats one stamp. Restart its driver.")
        if late:
            return Fault(
                "late",
                f"frames arrive {self._late_ns / 1e6:.0f} ms later than they did, so a queue is filling. "
                "Lower the camera's size or rate.",
            )
        return None
