"""The rule that thins a camera to the control rate, in evaluation, replay and the node alike."""


class FramePacer:
    """Picks the frame nearest to each control tick, without waiting for the next frame."""

    def __init__(self, control_rate_hz: float) -> None:
        self._period_ns = round(1e9 / control_rate_hz)
        self.reset()

    def reset(self) -> None:
        self._previous_ns: int | None = None
        self._due_ns = 0

    def accept(self, stamp_ns: int) -> bool:
        """Whether to act on the frame taken at `stamp_ns`. Offer every frame, in order."""
        previous_ns, self._previous_ns = self._previous_ns, stamp_ns
        if previous_ns is None or stamp_ns < previous_ns:
            self._due_ns = stamp_ns
        elif stamp_ns + min(stamp_ns - previous_ns, self._period_ns) // 2 < self._due_ns:
            return False
        # The ticks keep their phase, except that a slow or stalled camera builds up no debt.
        self._due_ns = max(self._due_ns, stamp_ns - self._period_ns // 2) + self._period_ns
        return True
