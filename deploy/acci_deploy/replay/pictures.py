"""Each step's pictures: all of them for Foxglove, and an even sample for the report."""

from dataclasses import dataclass

import cv2
import numpy as np

from acci_deploy.policy import Policy, Step
from acci_deploy.readings.unexplained import ErrorMap
from acci_deploy.recordings.writer import BagWriter, encode_jpeg
from acci_deploy.replay.schedule import Cue

MOST_SNAPSHOTS = 300
_THUMBNAIL_SIDE = 320


@dataclass(frozen=True)
class Snapshot:
    """One step's pictures, as JPEG."""

    step: int
    camera: bytes
    seen: bytes
    reconstruction: bytes


class Pictures:
    def __init__(self, policy: Policy, writer: BagWriter, expected_steps: int) -> None:
        self._policy, self._writer = policy, writer
        self._slots = [slot.name for slot in policy.manifest.slots]
        self._count = 0
        self._start_ns = 0
        self._stride = max(1, expected_steps // MOST_SNAPSHOTS)
        self.snapshots: list[Snapshot] = []
        self.errors = ErrorMap()

    def add(self, cue: Cue, step: Step) -> None:
        if not self._count:
            self._start_ns = max(0, cue.frame.log_ns - cue.time_ns)
        drawn = self._policy.reconstruct(step.latent)
        self.errors.add(step.frame, drawn)
        seen, reconstruction = (encode_jpeg(rgb, 95, full_chroma=True) for rgb in (step.frame, drawn))
        bag, stamp_ns, log_ns = self._writer, cue.frame.stamp_ns, self._start_ns + cue.time_ns
        bag.write("/replay/frame/compressed", log_ns, bag.jpeg(stamp_ns, seen))
        bag.write("/replay/reconstruction/compressed", log_ns, bag.jpeg(stamp_ns, reconstruction))
        bag.write("/replay/latent", log_ns, bag.named_values(stamp_ns, self._slots, step.latent))
        bag.write("/replay/action", log_ns, bag.floats(step.action))

        if self._count % self._stride == 0:
            self.snapshots.append(Snapshot(self._count, _thumbnail(cue.frame.rgb), seen, reconstruction))
            if len(self.snapshots) > MOST_SNAPSHOTS:
                self.snapshots, self._stride = self.snapshots[::2], 2 * self._stride
        self._count += 1


def _thumbnail(rgb: np.ndarray) -> bytes:
    # Area averaging is fast only for whole factors.
    factor = min(-(-max(rgb.shape) // _THUMBNAIL_SIDE), *rgb.shape[:2])
    height, width = rgb.shape[0] // factor, rgb.shape[1] // factor
    small = cv2.resize(
        rgb[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA
    )
    return encode_jpeg(small, 75)
