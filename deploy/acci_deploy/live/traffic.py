"""What became of the camera's frames: rates, latency and drops."""

from collections import Counter, deque

import numpy as np

from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.live.status import Level, Status
from acci_deploy.manifest import Manifest

TRANSPORT_CURE = (
    "Make the camera publish reliably, or start it with FASTRTPS_DEFAULT_PROFILES_FILE set to acci_bridge's "
    "config/fastdds.xml."
)
_WINDOW_NS = 5 * SECOND_NS
_MOST_KEPT = 512
# A frame that seems older than this was stamped by another clock.
_PLAUSIBLE_AGE_NS = 10 * SECOND_NS


class Traffic:
    """Totals count from the start. Rates, latencies and warnings cover the last few seconds."""

    def __init__(self, manifest: Manifest) -> None:
        self._rate_hz = manifest.control_rate_hz
        delays = [factor.high[0] for factor in manifest.factors if factor.name == "control.delay"]
        self._trained_delay_ms = 1000 * max(delays, default=0) / self._rate_hz
        self.totals = Counter(
            dict.fromkeys(["received", "used", "thinned", "overtaken", "unreadable", "lost"], 0)
        )
        self._latest_ns: dict[str, int] = {}
        self._arrivals: deque[tuple[int, int]] = deque(maxlen=_MOST_KEPT)
        self._steps: deque[tuple[int, int, int]] = deque(maxlen=_MOST_KEPT)
        self._sequence: int | None = None
        self._complaint = ""

    def arrived(self, now_ns: int, sequence: int | None, sent_ns: int) -> None:
        """`sequence` is the publisher's count of its messages, which not every ROS reports."""
        self._count("received", now_ns)
        if sequence is not None:
            lost = sequence - self._sequence - 1 if self._sequence is not None else 0
        else:
            lost = self._missing_before(sent_ns)
        if lost > 0:
            self._count("lost", now_ns, lost)
        self._sequence = sequence
        self._arrivals.append((now_ns, sent_ns))

    def dropped(self, why: str, now_ns: int, complaint: str = "") -> None:
        self._count(why, now_ns)
        self._complaint = complaint or self._complaint

    def used(self, now_ns: int, latency_ns: int, age_ns: int) -> None:
        """Until the command was sent: `latency_ns` from the frame's arrival, `age_ns` from its stamp."""
        self._count("used", now_ns)
        self._steps.append((now_ns, latency_ns, age_ns))

    def camera_status(self, now_ns: int, topic: str, publishers: int) -> Status:
        rate_hz = _rate([row[0] for row in _recent(self._arrivals, now_ns)])
        values = {"topic": topic, "rate (Hz)": f"{rate_hz:.1f}"}
        values |= {f"frames {name}": str(count) for name, count in self.totals.items()}
        return Status("camera", *self._judge_camera(now_ns, topic, publishers, rate_hz), values)

    def control_status(self, now_ns: int) -> Status:
        steps = np.array(_recent(self._steps, now_ns), np.int64).reshape(-1, 3)
        if not self._lately("used", now_ns, SECOND_NS) or not len(steps):
            return Status("control", Level.STALE, "No step in the last second")
        rate_hz = _rate(steps[:, 0].tolist())
        median_ms, worst_ms = np.percentile(steps[:, 1], [50, 99]) / 1e6
        age_ns = np.median(steps[:, 2])
        age_known = 0 <= age_ns < _PLAUSIBLE_AGE_NS
        values = {
            "rate (Hz)": f"{rate_hz:.1f}",
            "trained rate (Hz)": f"{self._rate_hz:g}",
            "latency p50 (ms)": f"{median_ms:.2f}",
            "latency p99 (ms)": f"{worst_ms:.2f}",
            "stamp to command (ms)": f"{age_ns / 1e6:.1f}" if age_known else "unknown: another clock",
            "trained delay (ms)": f"{self._trained_delay_ms:g}",
        }
        if age_known and age_ns / 1e6 > max(self._trained_delay_ms, 250 / self._rate_hz):
            message = (
                f"Commands go out {age_ns / 1e6:.0f} ms after the frame's stamp, and control.delay was "
                f"trained up to {self._trained_delay_ms:g} ms"
            )
            return Status("control", Level.WARN, message, values)
        return Status(
            "control", Level.OK, f"{rate_hz:.1f} Hz, {median_ms:.1f} ms from frame to command", values
        )

    def _judge_camera(self, now_ns: int, topic: str, publishers: int, rate_hz: float) -> tuple[Level, str]:
        if not self._lately("received", now_ns, SECOND_NS):
            if not publishers:
                return Level.ERROR, f"Nothing publishes images on {topic}"
            return Level.ERROR, (
                f"{topic} has a publisher, but no frame arrives. If it is running, its frames are lost in "
                f"transport. {TRANSPORT_CURE}"
            )
        if self._lately("unreadable", now_ns):
            level = Level.WARN if self._lately("used", now_ns, SECOND_NS) else Level.ERROR
            return level, f"Frames cannot be used: {self._complaint}"
        if publishers > 1:
            return (
                Level.WARN,
                f"{topic} has {publishers} publishers. Stop all but one (a killed one lingers for 20 s).",
            )
        if self._lately("lost", now_ns):
            return Level.WARN, f"Frames are lost in transport: {self.totals['lost']} so far. {TRANSPORT_CURE}"
        if 0 < rate_hz < 0.95 * self._rate_hz:
            return Level.WARN, (
                f"Frames come at {rate_hz:.1f} Hz, and the policy needs {self._rate_hz:g}. Raise the "
                f"camera's rate. If it is high enough, frames are lost in transport. {TRANSPORT_CURE}"
            )
        return Level.OK, f"{rate_hz:.1f} Hz"

    def _count(self, what: str, now_ns: int, count: int = 1) -> None:
        self.totals[what] += count
        self._latest_ns[what] = now_ns

    def _lately(self, what: str, now_ns: int, window_ns: int = _WINDOW_NS) -> bool:
        return what in self._latest_ns and 0 <= now_ns - self._latest_ns[what] <= window_ns

    def _missing_before(self, sent_ns: int) -> int:
        """An estimate from the publisher's rhythm. A long silence is a stall, not a loss."""
        times = [row[1] for row in list(self._arrivals)[-16:]]
        usual_ns = np.median(np.diff(times)) if len(times) > 4 else 0
        if usual_ns <= 0 or not 1.75 * usual_ns < sent_ns - times[-1] < SECOND_NS:
            return 0
        return round((sent_ns - times[-1]) / usual_ns) - 1


def _recent(rows: deque, now_ns: int) -> list[tuple[int, ...]]:
    return [row for row in rows if 0 <= now_ns - row[0] <= _WINDOW_NS]


def _rate(times_ns: list[int]) -> float:
    span_ns = times_ns[-1] - times_ns[0] if times_ns else 0
    return (len(times_ns) - 1) * SECOND_NS / span_ns if span_ns > 0 else 0.0
