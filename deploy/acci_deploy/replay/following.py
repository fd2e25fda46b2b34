"""Pairing the node's step records with the frames that it acted on."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from acci_deploy.frames.stamps import SECOND_NS
from acci_deploy.manifest import Manifest
from acci_deploy.recordings import Frame
from acci_deploy.recordings.bag import Bag
from acci_deploy.recordings.messages import FLOAT_ARRAY
from acci_deploy.step_record import STEP_TOPIC, StepRecord, fingerprint

# A record and its frame reach the recorder in either order, at most this far apart.
_WINDOW_NS = SECOND_NS
_MOST_FRAMES_HELD = 128


class _Held(NamedTuple):
    frame: Frame
    time_ns: int
    fingerprint: int


class Pair(NamedTuple):
    record: StepRecord
    record_log_ns: int
    frame: Frame | None
    """None if the recorder missed it."""
    time_ns: int


def find_step_topic(bag: Bag, manifest: Manifest) -> str | None:
    for topic in bag.of_type(FLOAT_ARRAY):
        if topic.name.endswith(STEP_TOPIC.lstrip("~")) and (message := bag.first(topic.name)):
            record = StepRecord.from_data(message.data)
            if record and record.split(len(manifest.actions), len(manifest.encoders)):
                return topic.name
    return None


class Follower:
    """Takes frames and records in log order, and gives each record its frame, holding only a few."""

    def __init__(self) -> None:
        self._frames: deque[_Held] = deque(maxlen=_MOST_FRAMES_HELD)
        self._records: deque[tuple[StepRecord, int]] = deque()

    def add_frame(self, frame: Frame, time_ns: int) -> None:
        self._frames.append(_Held(frame, time_ns, fingerprint(frame.message)))

    def add_record(self, record: StepRecord, log_ns: int) -> None:
        self._records.append((record, log_ns))

    def pairs(self, now_ns: float) -> Iterator[Pair]:
        """Those that are decided once the log has reached `now_ns`, which is infinite at its end."""
        while self._records:
            record, log_ns = self._records[0]
            waited = now_ns > log_ns + _WINDOW_NS or len(self._frames) == _MOST_FRAMES_HELD
            position = self._find(record, waited)
            if position is None and not waited:
                return
            self._records.popleft()
            if position is None:
                yield Pair(record, log_ns, None, 0)
            else:
                *_, held = (self._frames.popleft() for _ in range(position + 1))
                yield Pair(record, log_ns, held.frame, held.time_ns)
        while self._frames and self._frames[0].frame.log_ns < now_ns - _WINDOW_NS:
            self._frames.popleft()

    def _find(self, record: StepRecord, waited: bool) -> int | None:
        stamped = [i for i, held in enumerate(self._frames) if held.frame.header_ns == record.stamp_ns]
        for position in stamped:
            if self._frames[position].fingerprint == record.fingerprint:
                return position
        # The bag may hold the compressed form of what the node read raw. A unique stamp is then enough.
        if record.stamp_ns and len(stamped) == 1 and (waited or stamped[0] < len(self._frames) - 1):
            return stamped[0]
        return None
