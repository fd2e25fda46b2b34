"""A clock for a camera's frames that only moves forward, whatever their stamps do."""

from array import array

from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.recordings.recording import Frame

# No camera is this fast, so stamps that are closer are repeated or in the wrong unit.
_SHORTEST_INTERVAL_NS = SECOND_NS // 2000
# Stamps that gain this much on the log time in one frame come from a clock that was set.
_LEAP_NS = 10 * SECOND_NS


class Timeline:
    """Advances by the header stamps, which are free of transport delay, or by the log time where they fail.

    Only differences are used, so it does not matter how far apart the two clocks are.
    """

    def __init__(self, control_period_ns: int) -> None:
        self._period_ns = control_period_ns
        self._previous: tuple[int, int] | None = None
        self._repeated_ns = 0  # How long the stamp has stood still, which its next advance covers too.
        self.times_ns = array("q")
        """Of every frame so far, from the first."""
        self.on_log_time = 0
        """Frames whose stamp was zero or repeated."""
        self.jumps = 0
        self.jumped_back = False
        """Whether the latest frame's stamp lies before the one before."""

    def advance(self, frame: Frame) -> int:
        """The frame's time in nanoseconds from the first frame."""
        interval_ns = self._interval(frame, *self._previous) if self._previous else 0
        if not self._previous and not frame.header_ns:
            self.on_log_time += 1
        repeated = self._previous and frame.header_ns == self._previous[0]
        self._repeated_ns = self._repeated_ns + interval_ns if repeated else 0
        self._previous = frame.header_ns, frame.log_ns
        self.times_ns.append(interval_ns + (self.times_ns[-1] if self.times_ns else 0))
        return self.times_ns[-1]

    def _interval(self, frame: Frame, header_ns: int, log_ns: int) -> int:
        """Since the frame that had these two times."""
        by_log = frame.log_ns - log_ns
        # A simulator's clock starts at zero, which is a real time if the log says so too.
        stamped = frame.header_ns and (header_ns or not log_ns)
        by_header = frame.header_ns - header_ns if stamped else 0
        self.jumped_back = by_header < 0
        if self.jumped_back or by_header > max(by_log, 0) + _LEAP_NS:
            self.jumps += 1
            return max(by_log, self._period_ns)
        if by_header - self._repeated_ns >= _SHORTEST_INTERVAL_NS:
            return by_header - self._repeated_ns
        self.on_log_time += 1
        # With no usable time at all, thinning would throw frames away on a guess.
        return by_log if by_log >= _SHORTEST_INTERVAL_NS else self._period_ns
