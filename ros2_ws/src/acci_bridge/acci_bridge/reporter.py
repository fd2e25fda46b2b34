"""When diagnostics are published, and what of them is logged."""

import logging
from collections import Counter

from acci_bridge.outputs import Outputs
from acci_deploy.live.health import Health
from acci_deploy.live.status import Level, Status

# A complaint is logged once, when it has outlasted start-up and passing trouble.
_REPORTS_BEFORE_LOGGING = 5
_log = logging.getLogger(__name__)


class Reporter:
    def __init__(self, health: Health, outputs: Outputs) -> None:
        self._health, self._outputs = health, outputs
        self._state: tuple[str, str] | None = None
        self._others: list[Status] = []
        self._complaints: Counter[str] = Counter()

    def report(self, now_ns: int, topic: str, publishers: int) -> None:
        statuses = [*self._health.report(now_ns, topic, publishers), self._outputs.watchdog_status()]
        self._outputs.report(statuses)
        self._others = statuses[1:]
        for status in self._others:
            complains = status.level in (Level.WARN, Level.ERROR)
            self._complaints[status.name] = self._complaints[status.name] + 1 if complains else 0
            if self._complaints[status.name] == _REPORTS_BEFORE_LOGGING:
                _log.warning(f"{status.name}: {status.message}")

    def announce(self) -> None:
        """Log and publish a change of the guard's state at once."""
        safety = self._health.safety()
        state = safety.values["state"], safety.values["trip"]
        if state != self._state:
            self._state = state
            self._outputs.report([safety, *self._others])
            _log.log(logging.ERROR if safety.level == Level.ERROR else logging.INFO, safety.message)
