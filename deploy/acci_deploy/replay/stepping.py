"""The policy's steps on a recording's frames."""

import math
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from acci_calibration.errors import CalibrationError
from acci_deploy.policy import Policy, Step
from acci_deploy.recordings import Recording
from acci_deploy.replay.schedule import Cue

T = TypeVar("T")
_BATCH, _BATCHES_AHEAD = 4, 2


def act(policy: Policy, cue: Cue) -> Step:
    if cue.reset:
        policy.reset()
    # With the node's own actions in the history, a late start or a rounding error is not fed back.
    if cue.node_past_actions:
        policy.set_past_actions(cue.node_past_actions)
    return policy.step(cue.frame.rgb, [0 if math.isnan(value) else value for value in cue.encoders])


def use_calibration(policy: Policy, recording: Recording) -> str | None:
    """Give the policy the bag's camera_info. Returns its topic, or None if there is none to use."""
    bag, topic = recording.bag, recording.info_topic
    if bag is None or topic is None:
        return None
    try:
        if camera := recording.calibration():
            policy.use_camera(camera.scaled_to(recording.size))
            return topic
        bag.notes.append(f"{topic} says that the camera is not calibrated, so frames were only cropped.")
    except CalibrationError as error:
        bag.notes.append(f"{topic} was refused, so frames were only cropped. {error}")
    return None


def ahead(items: Iterable[T]) -> Generator[T, None, None]:
    """The same items, made a few in advance on another thread. OpenCV and ONNX Runtime release the GIL."""
    iterator = iter(items)
    with ThreadPoolExecutor(1) as thread:

        def next_batch() -> list[T]:
            return list(islice(iterator, _BATCH))

        pending = deque(thread.submit(next_batch) for _ in range(_BATCHES_AHEAD))
        while batch := pending.popleft().result():
            pending.append(thread.submit(next_batch))
            yield from batch
