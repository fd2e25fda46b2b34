from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from acci_deploy import Policy
from acci_deploy.live.pilot import Pilot
from acci_deploy.live.settings import LiveSettings
from acci_train.evaluation.running import drive
from acci_train.rigs import open_rig
from acci_train.tasks import load_task

PERIOD_NS = 40_000_000
# The camera's clock is years from the robot's.
STAMP_NS, ARRIVAL_NS = 1_400_000_000 * 10**9, 5 * 10**9


@pytest.fixture(scope="session")
def task(example_bundle):
    return load_task(example_bundle / "task" / "task.yaml")


@pytest.fixture(scope="session")
def swing(example_bundle, task):
    """The frames of a swing-up."""
    frames = []
    with open_rig(task, "pybullet") as rig:
        drive(Policy.load(example_bundle), rig, lambda frame, step: frames.append(frame))
    return frames[:100]


def image(rgb, stamp_ns):
    sec, nanosec = divmod(stamp_ns, 10**9)
    return SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id="camera"),
        height=rgb.shape[0],
        width=rgb.shape[1],
        encoding="rgb8",
        is_bigendian=0,
        step=3 * rgb.shape[1],
        data=np.ascontiguousarray(rgb).tobytes(),
    )


class Bench:
    """A pilot under a camera whose stamps and arrivals a test controls."""

    image = staticmethod(image)

    def __init__(self, pilot):
        self.pilot, self.guard = pilot, pilot.guard
        self.stamp_ns, self.now_ns = STAMP_NS, ARRIVAL_NS

    def show(self, rgb, by_stamp=PERIOD_NS, by_arrival=PERIOD_NS):
        self.stamp_ns += by_stamp
        self.now_ns += by_arrival
        return self.pilot.offer(image(rgb, self.stamp_ns), self.now_ns)

    def commands(self, frames, **timing):
        return [turn.applied[0] for rgb in frames if (turn := self.show(rgb, **timing))]

    def frames_until_trip(self, frames, **timing):
        for number, rgb in zip(count(1), frames):
            turn = self.show(rgb, **timing)
            if self.guard.trip:
                assert turn.applied == self.guard.safe
                return number
        return np.inf

    def arm(self):
        return self.pilot.arm(self.now_ns)


@pytest.fixture
def bench(example_bundle):
    def make(armed=True, **settings):
        made = Bench(Pilot(LiveSettings(**{"bundle": str(example_bundle)} | settings)))
        if armed:
            made.arm()
        return made

    return make


@pytest.fixture
def driving(bench, swing):
    """A bench that has driven through the first 20 frames of the swing."""
    made = bench()
    assert any(made.commands(swing[:20])) and made.guard.driving
    return made
