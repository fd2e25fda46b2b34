import numpy as np
import pytest
import torch
from torch.distributions import Normal, TanhTransform, TransformedDistribution

from acci_train.recipes.settings import SacSettings
from acci_train.sac.buffer import ReplayBuffer
from acci_train.sac.learner import Sac
from acci_train.sac.networks import Actor


def test_sac_learns_to_bring_a_point_home():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    settings = SacSettings(updates=60, estimator_updates=20, batch_size=64, hidden=32, discount=0.8)
    sac, buffer = Sac(1, 1, 1, settings, torch.device("cpu")), ReplayBuffer(150, 16, 1, 1, 1)
    for _ in range(15):
        position = 2 * torch.rand(16, 1) - 1
        for step in range(10):
            with torch.no_grad():
                action, _ = sac.actor.sample(sac.actor.estimator(position), torch.randn(16, 1))
            moved = (position + 0.3 * action).clamp(-1, 1)
            buffer.add(position, position, action, -moved.abs()[:, 0], torch.tensor(step < 9))
            position = moved
        terms = sac.learn(buffer, rng)

    position = torch.tensor([[-1.0], [0.9]])
    for _ in range(6):
        position = position + 0.3 * sac.actor(position)
    assert position.abs().max() < 0.08
    assert terms["temperature"] < 0.7 * settings.start_temperature


def test_a_time_limit_bootstraps_from_its_own_episode():
    buffer = ReplayBuffer(6, 1, 1, 1, 1)
    for step, continues in enumerate([True, True, False, True, True]):
        value = torch.tensor([[float(step)]])
        buffer.add(value, value, value, torch.tensor([10.0**step]), torch.tensor([continues]))
    batch = buffer.sample(64, lookahead=2, discount=0.5, rng=np.random.default_rng(0))
    rows = torch.stack([batch.state[:, 0], batch.reward, batch.discount, batch.later_state[:, 0]], 1)
    assert rows.unique(dim=0).tolist() == [[0, 6, 0.25, 2], [1, 10, 0.5, 2], [3, 1000, 0.5, 4]]


def test_log_probabilities_are_those_of_a_squashed_gaussian():
    torch.manual_seed(0)
    actor, belief, noise = Actor(3, 3, 2, 8), torch.randn(5, 3), torch.randn(5, 2)
    mean, one_sigma = (actor.sample(belief, torch.full((5, 2), sigmas))[0].atanh() for sigmas in (0.0, 1.0))
    action, log_probability = actor.sample(belief, noise)
    expected = (
        TransformedDistribution(Normal(mean, one_sigma - mean), TanhTransform()).log_prob(action).sum(-1)
    )
    assert log_probability.tolist() == pytest.approx(expected.tolist(), abs=1e-2)
