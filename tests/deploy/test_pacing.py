import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acci_deploy.pacing import FramePacer


def kept(seconds):
    pacer = FramePacer(25)
    return [time for time in seconds if pacer.accept(round(1e9 * time))]


@given(st.floats(25, 240), st.integers(0, 1000))
def test_a_faster_camera_is_thinned_to_the_control_rate(rate, seed):
    times = np.arange(0, 10, 1 / rate)
    times += np.random.default_rng(seed).uniform(-0.001, 0.001, len(times))
    assert len(kept(times)) == pytest.approx(250, abs=2)


@given(st.floats(1, 25), st.integers(0, 1000))
def test_a_camera_at_or_under_the_rate_loses_nothing_to_jitter(rate, seed):
    times = np.arange(100) / rate + np.random.default_rng(seed).uniform(-0.005, 0.005, 100)
    assert len(kept(times)) == 100


def test_a_stall_or_a_clock_that_jumps_back_is_followed_by_no_burst_and_no_gap():
    second = np.arange(0, 1, 0.01)
    assert len(kept([*second, *second + 5, *second])) == pytest.approx(3 * 26, abs=2)
