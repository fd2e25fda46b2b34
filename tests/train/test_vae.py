import math

import numpy as np
import pytest
import torch

from acci_train.randomization import Randomization
from acci_train.recipes import load_recipe
from acci_train.recipes.settings import RandomizationSettings
from acci_train.trainer import Trainer
from acci_train.vae.learner import sum_up
from acci_train.vae.scores import Evidence, PairScores


@pytest.fixture(scope="module")
def vision(task):
    vision = Trainer(task, load_recipe(), 0, torch.device("cpu")).vision
    rng = np.random.default_rng(0)
    vision.pairs.render(task.draw_anywhere(rng, 400), rng)
    return vision


@pytest.fixture(scope="module")
def pairs(vision):
    return vision.pairs.draw(1500, 0, np.random.default_rng(1))


def by_pair(slots):
    return np.stack(np.split(np.asarray(slots), 2), 1)


def test_a_pair_differs_only_in_the_slots_of_its_cause(vision, pairs):
    change = np.abs(np.diff(by_pair(pairs.labels.truth), axis=1)[:, 0])
    for index, name in enumerate(vision.differences.causes):
        typical, own = change[pairs.cause == index].mean(0), vision.slots.moved_by(name)
        assert typical[own].max() > 0.1, name
        assert typical[~own].max() < 0.03, name  # A part's shading changes a little as it moves.


def test_boundary_pairs_lie_on_the_edge_of_the_present_range(vision, pairs):
    rows = pairs.on_boundary & (pairs.cause == vision.differences.causes.index("camera.roll"))
    roll = 7 * by_pair(pairs.labels.truth)[rows, 1, vision.slots.of["camera.roll"]]
    assert set(roll.round(3).ravel()) == {-3.5, 3.5}


@pytest.mark.parametrize("fault", ["none", "dead", "random", "entangled"])
def test_only_a_working_slot_widens_its_range(task, vision, pairs, fault):
    truth, slots = by_pair(pairs.labels.truth), vision.slots
    read, color = truth.copy(), slots.of["pole.color"]
    read[..., color] = {
        "none": truth[..., color],
        "dead": 0.3,
        "random": np.random.default_rng(0).normal(size=truth[..., color].shape),
        "entangled": truth[..., color] + 3 * truth[..., :1],
    }[fault]
    randomization = Randomization(task, RandomizationSettings(pairs_per_verdict=8))
    scores = PairScores(slots, vision.differences.causes, randomization.settings)
    randomization.update(scores.judge(Evidence(read, truth, *(note.numpy() for note in pairs[1:4]))))
    assert randomization.widths["cart.color"] == 0.625
    assert randomization.widths["pole.color"] == (0.625 if fault == "none" else 0.5)


def test_a_range_narrows_again_and_capacity_follows_its_entropy(task):
    randomization = Randomization(task, RandomizationSettings(step=0.3))
    for _ in range(3):
        randomization.update({"pole.color": 1, "camera.roll": 1, "motor.gain": 1})
    assert randomization.entropy_gain() == pytest.approx(4 * math.log(2))
    randomization.update({"pole.color": 0.4, "camera.roll": 0})
    assert np.ravel(randomization.bounds("pole.color")).tolist() == [0, 0, 0, 1, 1, 1]
    assert np.ravel(randomization.bounds("camera.roll")) == pytest.approx([-4.9, 4.9])


def test_the_vae_learns_and_its_divergence_follows_the_capacity(vision):
    def learn(capacity):
        return sum_up(vision.vae.learn((vision.pairs.draw(6, 4, rng) for _ in range(25)), capacity, rng))[0]

    rng = np.random.default_rng(0)
    first, _, low = learn(45), learn(45), learn(45)
    _, high = learn(90), learn(90)
    assert (low["divergence"], high["divergence"]) == pytest.approx((45, 90), abs=8)
    assert high["slots"] < 0.8 * first["slots"]
    assert high["heat"] < 0.6 * first["heat"]


def test_bfloat16_gives_the_heat_maps_of_float32(vision):
    frames = vision.fresh_frames(2, np.random.default_rng(0))
    encoder, heats = vision.vae.encoder, []
    for encoder.use_bfloat16 in (True, False):
        reading = encoder(frames)
        reading.posterior.mean.sum().backward()
        heats.append(reading.found.log_heat.detach().exp())
    assert reading.posterior.mean.dtype == heats[0].dtype == torch.float32
    assert 0 < (heats[0] - heats[1]).abs().mean() < 1e-3
