"""The clock that frames arrive by."""

import time
from typing import Any

_PAUSE_NS = 500_000_000


class ArrivalClock:
    """Steady time, which nobody can set, or simulated time once /clock has been heard."""

    def __init__(self, node: Any) -> None:
        self._ros = node.get_clock()
        self._simulated = bool(node.get_parameter("use_sim_time").value)
        self._simulated_ns = self._moved_ns = self._offset_ns = 0

    def now_ns(self) -> int:
        simulated_ns = self._ros.now().nanoseconds if self._simulated else 0
        if simulated_ns != self._simulated_ns:
            if not self._moved_ns:  # Frames may come before /clock does, and must not seem to have stopped.
                self._offset_ns = time.monotonic_ns() - simulated_ns
            self._simulated_ns, self._moved_ns = simulated_ns, time.monotonic_ns()
        return simulated_ns + self._offset_ns if self._moved_ns else time.monotonic_ns()

    @property
    def paused(self) -> bool:
        """Whether simulated time has stopped, and with it every timeout."""
        return bool(self._moved_ns) and time.monotonic_ns() - self._moved_ns > _PAUSE_NS
