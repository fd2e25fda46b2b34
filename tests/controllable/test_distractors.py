import numpy as np
import pytest
import torch

from acci_train.randomization import Randomization
from acci_train.recipes.settings import RandomizationSettings
from acci_train.rigs import open_rig
from acci_train.sim.painter import CLOCK, Painter
from acci_train.tasks import load_task
from acci_train.tasks.factors import CLUTTER, MOTION


def test_a_rigs_passer_by_has_the_stated_size_moves_and_changes_nothing_else():
    task, shifts = load_task("cartpole"), {CLUTTER: (1,)}
    with open_rig(task, "pybullet", shifts) as rig:
        empty = rig.frame()
    with open_rig(task, "pybullet", shifts | {MOTION: (1,)}) as rig:
        frame, (_, first) = rig.frame(), rig.behind()
        rig.advance(1)
        _, second = rig.behind()
    assert first.mean() == pytest.approx(0.1, abs=0.015)
    assert (frame == empty)[~first].all() and (frame != empty).any(-1)[first].mean() > 0.7
    assert (first != second).mean() > 0.03


def test_training_frames_show_a_distractor_that_follows_the_clock():
    task, rng = load_task("cartpole"), np.random.default_rng(0)
    scenes = Randomization(task, RandomizationSettings()).draw_scenes(rng, task.draw_start(rng, 32))
    assert not scenes[MOTION].any()
    scenes |= {name: 0 * scenes[name] for name in (CLUTTER, "backdrop", "sensor.noise", "sensor.blur")}
    painter = Painter(task, rng, torch.device("cpu"))
    no_robot = torch.zeros(32, len(task.parts) + 2, 64, 64, dtype=torch.uint8)

    def covered(amount, seconds):
        moment = {MOTION: np.full((32, 1), amount), CLOCK: np.full((32, 1), seconds)}
        return painter(no_robot, scenes | moment, rng)[0].amax(1).numpy() > 0.02

    assert not covered(0, 0).any()
    assert covered(1, 0).mean() == pytest.approx(0.1, abs=0.02)
    soon, later = ((covered(1, 0) != covered(1, seconds)).mean() for seconds in (0.04, 1))
    assert 0 < 4 * soon < later
