import numpy as np
import pytest
import torch
from torch.distributions import Normal, TanhTransform, TransformedDistribution

from acci_train.recipes.settings import CollectionSettings, SacSettings
from acci_train.sac.buffer import ReplayBuffer
from acci_train.sac.eyes import Eyes
from acci_train.sac.learner import Sac
from acci_train.sac.misreadings import Misreadings
from acci_train.sac.networks import Actor
from acci_train.vae.slots import Slots


def test_sac_learns_to_bring_a_point_home():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    settings = SacSettings(
        updates=60, estimator_updates=10, estimator_hidden=16, batch_size=64, hidden=32, discount=0.8
    )
    sac = Sac((1, 1), 1, 1, settings, torch.device("cpu"))
    buffer = ReplayBuffer(1000, dict.fromkeys(["state", "belief", "action"], torch.zeros(16, 1)), 1)
    for _ in range(15):
        position = 2 * torch.rand(16, 1) - 1
        for step in range(10):
            record = {"state": position} | sac.actor.decide(position[:, None], torch.randn(16, 1))
            position = (position + 0.3 * record["action"]).clamp(-1, 1)
            buffer.add(record, step, -position.abs()[:, 0].numpy(), step < 9)
        terms = sac.learn(buffer, Eyes(), rng)

    position = torch.tensor([[-1.0], [0.9]])
    for _ in range(6):
        position = position + 0.3 * sac.actor(position[:, None])
    assert position.abs().max() < 0.08
    assert terms["temperature"] < 0.7 * settings.start_temperature


def counted(capacity, history, ages):
    """A buffer of one robot, whose step number n holds n and earns 10^n."""
    buffer = ReplayBuffer(capacity, {"number": torch.zeros(1)}, history)
    for number, (age, next_age) in enumerate(zip(ages, [*ages[1:], 1])):
        buffer.add({"number": torch.tensor([number])}, age, 10.0**number, next_age > 0)
    return buffer


def test_a_time_limit_bootstraps_from_its_own_episode():
    buffer = counted(6, 1, [0, 1, 2, 0, 1])
    now, later, reward, discount = buffer.sample(64, lookahead=2, discount=0.5, rng=np.random.default_rng(0))
    rows = torch.stack([buffer.read("number", now), reward, discount, buffer.read("number", later)], 1)
    assert rows.unique(dim=0).tolist() == [[0, 6, 0.25, 2], [1, 10, 0.5, 2], [3, 1000, 0.5, 4]]


def test_histories_stay_in_their_episode_and_out_of_overwritten_steps():
    buffer = counted(5, 3, [*range(10), *range(4)])
    now = buffer.sample(64, 1, 1, np.random.default_rng(0)).now
    histories = buffer.histories(["number"], now, 3)["number"].unique(dim=0).tolist()
    assert histories == [[6, 7, 8], [10, 10, 10], [10, 10, 11], [10, 11, 12]]


def test_a_blind_robot_makes_a_seeing_one_s_errors_in_its_own_pose(task):
    slots, rng = Slots(task), np.random.default_rng(0)
    lender = Misreadings(slots, CollectionSettings(test_robots=0, robots=1, blind_robots=1, episode_steps=2))
    errors, qpos = np.array([[0.1, 0.2], [0, 0], [-0.3, 3]]), np.array([[0.5, 1], [-0.2, -2]])

    def episode():
        for step, error in enumerate(errors):
            read = np.hstack([slots.scaled_state(qpos[:1] + error), [[-step / 2, 0.4, 0, 0, 0]]])
            yield lender.lend(read, {"state": qpos}, np.array([step, step]), rng)[0]

    before, after = np.array(list(episode())), np.array(list(episode()))
    assert before[:1, :3] == pytest.approx(slots.scaled_state(qpos[1:]), abs=1e-6)
    assert after[:, :3] == pytest.approx(slots.scaled_state(qpos[1] + errors), abs=1e-6)
    assert after[:, 3:5] == pytest.approx(np.array([[0, 0.4], [-0.5, 0.4], [-1, 0.4]]))


def test_log_probabilities_are_those_of_a_squashed_gaussian():
    torch.manual_seed(0)
    actor, belief, noise = Actor((1, 3), 3, 2, SacSettings(hidden=8)), torch.randn(5, 3), torch.randn(5, 2)
    mean, one_sigma = (actor.sample(belief, torch.full((5, 2), sigmas))[0].atanh() for sigmas in (0.0, 1.0))
    action, log_probability = actor.sample(belief, noise)
    expected = (
        TransformedDistribution(Normal(mean, one_sigma - mean), TanhTransform()).log_prob(action).sum(-1)
    )
    assert log_probability.tolist() == pytest.approx(expected.tolist(), abs=1e-2)
