"""What must hold of the guard whatever happens to it, in whatever order."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acci_deploy import Step
from acci_deploy.bundle import Bundle
from acci_deploy.manifest import Action
from acci_deploy.safety import Guard, GuardSettings
from acci_deploy.safety.probe import Probe
from acci_deploy.safety.timing import StampCheck

MS = 10**6
SERVO = Action(name="lift", joint="shoulder", unit="rad", mode="position", low=-0.5, high=2, safe=0)
LOW, HIGH = np.array([-300, -0.5]), np.array([300, 2])
PICTURES = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 3), np.uint8)

caps = st.tuples(*[st.floats(0, most) | st.just(math.inf) for most in (400, 3)])
wild = st.sampled_from([math.nan, math.inf, -math.inf, 1e300, -1e300])
sound_frames = st.tuples(
    st.just("frames"), st.just("sound"), st.integers(1, 4), st.tuples(st.floats(-500, 500), st.floats(-3, 3))
)
events = st.one_of(
    st.just(("arm",)),
    sound_frames,
    st.tuples(st.just("frames"), st.just("sound"), st.just(1), st.tuples(wild | st.just(1), wild)),
    st.tuples(st.just("frames"), st.sampled_from(["blank", "foreign", "at a stop"]), st.integers(1, 8)),
    st.tuples(st.just("measure"), st.floats(-1, 3) | wild),
    st.tuples(st.just("wait"), st.integers(-500, 3000)),
    st.just(("disarm",)),
)


@pytest.fixture(scope="module")
def manifest(example_bundle):
    """The cart-pole's, with a position servo beside its motor."""
    manifest = Bundle.open(example_bundle).manifest
    return manifest.model_copy(update={"actions": [*manifest.actions, SERVO]})


class Robot:
    """Feeds a guard, and checks it after every single input."""

    def __init__(self, manifest, cap):
        self.manifest, self.cap = manifest, np.array(cap)
        self.guard = Guard(manifest, GuardSettings(max_action=cap))
        self.now_ns = self.frame_ns = 10**12
        self.shown, self.driven_frames, self.servo_known = 0, 0, False

    def arm(self):
        refusal = self.guard.arm(self.now_ns)
        assert self.guard.armed == (refusal is None)

    def disarm(self):
        self._checked(self.guard.disarm)
        assert not self.guard.armed

    def measure(self, position):
        self.servo_known |= math.isfinite(position)
        self._checked(self.guard.measure, np.array([position]))

    def wait(self, ms):
        self.now_ns += ms * MS
        self.frame_ns = min(self.frame_ns, self.now_ns)  # A simulated clock may begin again.
        self._checked(self.guard.tick, self.now_ns)
        assert not self.guard.driving or self.now_ns - self.frame_ns <= 120 * MS

    def frames(self, kind, count, action=(300, 2)):
        for _ in range(count):
            self.now_ns = self.frame_ns = self.now_ns + 40 * MS
            centre = self.guard.safe
            self._checked(self.guard.filter, self._step(kind, action), self.now_ns, self.now_ns)
            if self.guard.driving:
                self.driven_frames += 1
                wanted = np.clip(np.clip(action, centre - self.cap, centre + self.cap), LOW, HIGH)
                assert self.guard.command.tolist() == wanted.tolist()
        if not np.isfinite(action).all() or count >= {"blank": 3, "foreign": 6, "at a stop": 3}.get(kind, 99):
            assert not self.guard.armed and self.guard.arm(self.now_ns)

    def _step(self, kind, action):
        self.shown += 1
        reference, slide = self.manifest.reference, self.manifest.joints[0]
        latent = np.array(reference.latent_mean)
        latent[slide.slots[0]] = slide.limits[1] if kind == "at a stop" else 0
        misfit = reference.scene.misfit_median * (1e6 if kind == "foreign" else 1)
        return Step(np.array(action, float), latent, PICTURES[self.shown % 2] * (kind != "blank"), misfit)

    def _checked(self, act, *arguments):
        guard = self.guard
        armed, driving, trip, held = guard.armed, guard.driving, guard.trip, guard.command
        act(*arguments)
        self.servo_known |= guard.driving
        assert guard.armed <= armed, "only arming arms it"
        assert guard.driving <= guard.armed and not (guard.trip and guard.armed)
        assert trip is None or guard.trip == trip, "a trip stays until the next arming"
        assert (guard.command is not None) == self.servo_known
        if guard.command is not None:
            assert ((guard.command >= LOW) & (guard.command <= HIGH)).all()
            assert guard.driving or guard.command[0] == 0
            if held is not None and not driving and not guard.driving:
                assert guard.command.tolist() == held.tolist(), "a stopped servo stays where it is"


@settings(max_examples=200)
@given(cap=caps, start=sound_frames, story=st.lists(events, min_size=5, max_size=25), armed=st.booleans())
def test_no_order_of_events_gets_an_unsafe_command_past_it(manifest, cap, start, story, armed):
    robot = Robot(manifest, cap)
    for name, *arguments in [("arm",)] * armed + [start, *story]:
        getattr(robot, name)(*arguments)
    assert robot.driven_frames or not armed

    # Whatever went before, sound frames let it be armed again.
    robot.disarm()
    robot.frames("sound", 40)
    robot.arm()
    robot.frames("sound", 1)
    assert robot.guard.driving


@given(
    offset_ns=st.integers(-(10**18), 10**18),
    period_ms=st.integers(5, 100),
    delays_ms=st.lists(st.integers(0, 99), min_size=20, max_size=100),
)
def test_delays_within_the_allowance_never_trip_whatever_the_cameras_clock(offset_ns, period_ms, delays_ms):
    check = StampCheck(100 * MS)
    for index, delay_ms in enumerate(delays_ms, 1):
        assert not check.check(index * period_ms * MS, offset_ns + (index * period_ms + delay_ms) * MS)


@given(cap=caps, share=st.floats(0.01, 0.5), seconds=st.floats(2, 8), seed=st.integers(0, 999))
def test_the_probe_is_bounded_and_ends_under_any_frame_timing(manifest, cap, share, seconds, seed):
    guard = Guard(manifest, GuardSettings(max_action=cap))
    guard.measure(np.array([1.0]))
    probe, gaps_ms = (
        Probe(manifest, guard, share, seconds),
        np.random.default_rng(seed).integers(20, 120, 500),
    )
    times_ns = (np.cumsum(gaps_ms) - gaps_ms[0]) * MS
    playing = times_ns[times_ns / 1e9 < seconds].tolist()
    offsets = np.array([probe.command(time_ns) for time_ns in playing]) - guard.safe
    assert not probe.finished
    assert (abs(offsets) <= np.minimum(share * (HIGH - LOW) / 2, cap) + 1e-12).all()
    assert probe.command(int(times_ns[len(playing)])).tolist() == [0, 1] and probe.finished
