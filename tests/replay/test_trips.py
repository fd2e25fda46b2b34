"""Replay says where the guard would have tripped."""

import numpy as np
import pytest

from acci_train.evaluation.running import drive
from acci_train.rigs import open_rig
from acci_train.tasks import load_task

MS = 10**6


@pytest.fixture
def swing(policy):
    frames = []
    with open_rig(load_task("cartpole"), "pybullet") as rig:
        drive(policy, rig, lambda frame, step: frames.append(frame))
    return frames[:120]


def test_a_good_run_has_none(camera_bag, replayed, swing):
    result = replayed(camera_bag(swing))
    assert result.summary["trips"] == []
    assert "would not trip" in result.page


def test_each_fault_is_listed_once_with_its_time(camera_bag, replayed, swing):
    frames = [np.zeros_like(rgb) if 20 <= index < 30 else rgb for index, rgb in enumerate(swing)]
    times = [(1000 + 40 * index + 500 * (index >= 80)) * MS for index in range(len(frames))]
    result = replayed(camera_bag(frames, stamps=times, logs=times))
    found = [
        (trip["cause"], trip["step"], trip["time_s"], trip["until_s"]) for trip in result.summary["trips"]
    ]
    assert found == [("blank", 22, 0.88, 1.16), ("stalled", 80, pytest.approx(3.28), 3.7)]
    assert result.summary["notes"][-1].startswith("The guard would trip at 0.88 s, blank")
    assert "no usable frame came for 540 ms" in result.page


def test_frames_that_fall_behind_their_stamps_trip(camera_bag, replayed, swing):
    logs = [(1000 + 50 * index) * MS for index in range(len(swing))]
    assert [trip["cause"] for trip in replayed(camera_bag(swing, logs=logs)).summary["trips"]] == ["late"]
