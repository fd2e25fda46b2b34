"""The shipped bundle does the job. benchmarks/transfer.py measures it in full."""

import json

import numpy as np
import pytest

from acci_deploy import Policy
from acci_deploy.bundle import TASK_FILE
from acci_train.rigs import open_rig
from acci_train.tasks import load_task


def test_the_example_is_of_the_built_in_task_and_small(task, example_bundle):
    assert load_task(example_bundle / TASK_FILE).same_as(task)
    assert sum(path.stat().st_size for path in example_bundle.rglob("*")) < 5e6


@pytest.mark.parametrize("simulator", ["mujoco", "pybullet"])
def test_it_swings_up_clear_of_the_stops(robot_acci, example_bundle, simulator):
    arguments = "--sim", simulator, "--suite=plain", "--episodes=1", "--json"
    result = json.loads(robot_acci("eval", example_bundle, *arguments).stdout)
    assert result["min_return"] > 200
    assert result["min_clearance"]["slide"] > 0.03


def test_a_shift_reaches_the_rig(robot_acci, example_bundle):
    result = robot_acci("eval", example_bundle, "--shift=motor.gain=0", "--episodes=1", "--json")
    assert json.loads(result.stdout)["mean_return"] == pytest.approx(-250, abs=0.1)


def test_its_slots_read_in_real_units_and_redraw_the_frame(task, example_bundle):
    policy = Policy.load(example_bundle)
    shifts = {"camera.roll": (4,), "camera.vertical": (-0.1,), "pole.color": (1, 0, 0)}
    with open_rig(task, "pybullet", shifts) as rig:
        rig.reset(np.array([0.4, 1.0]))
        step = policy.step(rig.frame())
    slots = {slot.name: value for slot, value in zip(policy.manifest.slots, step.latent)}
    assert [joint.read(step.latent) for joint in policy.manifest.joints] == pytest.approx([0.4, 1], abs=0.05)
    assert slots["camera.roll"] == pytest.approx(4, abs=1)
    assert slots["camera.vertical"] == pytest.approx(-0.1, abs=0.03)
    assert slots["pole.color.r"] > 0.5 > 0.15 > max(slots["pole.color.g"], slots["pole.color.b"])
    assert np.corrcoef(step.frame.ravel(), policy.reconstruct(step.latent).ravel())[0, 1] > 0.85
