import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from acci_train.episode import run_episode
from acci_train.rigs import open_rig
from acci_train.tasks.task import built_in_tasks


def make(name, **options):
    return gymnasium.make(f"acci_train.environments:acci/{name}-v0", **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["", "-state"])
@pytest.mark.parametrize("name", built_in_tasks())
def test_gymnasiums_checker_passes(name, suffix):
    with make(name + suffix, randomized=not suffix) as env:
        check_env(env.unwrapped)


def test_an_episode_scores_as_a_rig_does(edited_task, task):
    path = edited_task(("start_spread: 0.01", "start_spread: 0"), ("episode_steps: 250", "episode_steps: 9"))
    with make("task", task=path, observe="state", shaped=True, shifts=["control.delay=1.5"]) as env:
        first, _ = env.reset(seed=0)
        _, rewards, _, truncated, infos = zip(*(env.step(np.float32([0.5])) for _ in range(9)))
    with open_rig(task, "mujoco", {"control.delay": (1.5,)}) as rig:
        rig.reset(np.array([0, np.pi]))
        expected = run_episode(lambda frame: np.array([150.0]), rig, 9).total
    assert first == pytest.approx([0, -1, 0, 0, 0], abs=1e-6)
    assert truncated == (False,) * 8 + (True,)
    assert sum(info["score"] for info in infos) == pytest.approx(expected, abs=1e-3)
    assert sum(rewards) < expected
