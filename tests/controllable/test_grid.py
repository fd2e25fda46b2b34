import json

import numpy as np
import pytest
import torch

from acci_deploy.errors import UserError
from acci_train.controllable.grid import layers, measures
from acci_train.controllable.grid.experiment import run_experiment
from acci_train.controllable.grid.learning import MODELS, Models
from acci_train.controllable.grid.networks import Autoencoder, Model
from acci_train.controllable.grid.objectives import STRIDE, control_loss, selectivity, unsteadiness
from acci_train.controllable.grid.page import render_report
from acci_train.controllable.grid.reward_task import run_reward_task
from acci_train.controllable.grid.settings import Networks, Objective, Recipe, RewardTask, load_recipe
from acci_train.controllable.grid.worlds import World

BRIEF = {"transitions": 800, "pretraining_steps": 3, "steps": 3}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "lit"), [("no-obstacles", 9), ("one-obstacle", 12), ("three-obstacles", 20)]
)
def test_objects_stay_whole_and_apart(name, lit, rng):
    world = World(name)
    states = world.draw_states(rng, 500)
    for _ in range(5):
        pictures = world.render(states)
        # The obstacle may happen to lie on the start when the agent is sent back there.
        assert (pictures.sum((1, 2))[~world.collides(states)] == lit).all()
        assert (states[world.collides(states), 0] == world.start).all()
        states, _ = world.step(states, rng.integers(4, size=500), rng)


def test_a_loss_that_stops_being_finite_ends_the_run():
    with pytest.raises(UserError, match=r"stopped being finite.*learning\.rate"):
        Models(World("no-obstacles"), Recipe(learning=BRIEF | {"rate": 1e30}), 0)["autoencoder"]


def test_each_of_three_obstacles_keeps_to_its_quadrant(rng):
    world = World("three-obstacles")
    quadrants = world.render(world.draw_states(rng, 500), slice(1, None)).view(-1, 2, 12, 2, 12).sum((2, 4))
    assert (quadrants == torch.tensor([[0, 3], [3, 5]])).all()


def test_an_action_moves_the_agent_one_to_three_pixels_unless_it_collides(rng):
    world = World("one-obstacle")
    after, hit = world.step(np.tile([[10, 10], [14, 10]], (500, 1, 1)), np.ones(500, int), rng)
    assert {tuple(place) for place in after[~hit, 0]} == {(11, 10), (12, 10), (13, 10)}
    assert {tuple(place) for place in after[hit, 0]} == {(20, 20)}


def test_selectivity_is_equation_3_and_only_steadiness_sees_a_bent_scale():
    changes = STRIDE * torch.tensor([1.0, -1, 0, 0]).expand(1, 4, 2, 4)
    assert selectivity(changes)[0, :, 0].tolist() == pytest.approx(2 * np.log([0.75, 0.75, 0.25, 0.25]), 1e-4)
    bent = changes * torch.tensor([0.2, 1.8])[:, None]
    assert torch.allclose(selectivity(bent), selectivity(changes), atol=1e-3)
    assert unsteadiness(changes)[0, 0, 0] == 0 < unsteadiness(bent)[0, 0, 0]


def test_reinforce_estimates_the_exact_gradient():
    torch.manual_seed(0)
    changes, logits = (
        torch.randn(1, 4, 2, 4).expand(20_000, -1, -1, -1),
        torch.randn(4, 4, requires_grad=True),
    )
    exact, sampled = (
        torch.autograd.grad(control_loss(changes, logits.softmax(-1).expand(20_000, 4, 4), settings), logits)[
            0
        ]
        for settings in (Objective(selectivity=1, steadiness=0, reinforce=flag) for flag in (False, True))
    )
    assert (exact - sampled).norm() < 0.1 * exact.norm()


def test_the_sparse_spatial_softmax_equals_a_dense_one(rng):
    world, trunk = World("three-obstacles"), Autoencoder(4, Networks()).trunk
    pictures = world.render(world.draw_states(rng, 8))[:, None]
    answers = torch.conv2d(pictures, layers.SHARPNESS * trunk.filters.weight.view(-1, 1, 3, 3), padding=1)
    heat, axis = answers.flatten(2).softmax(-1).view_as(answers), torch.linspace(-1, 1, 24)
    places = torch.cat([heat.sum(2) @ axis, heat.sum(3) @ axis], 1)
    assert torch.allclose(trunk(pictures), trunk.hidden(places), atol=1e-4)


def test_the_score_needs_two_latents_on_each_axis():
    paper = np.array([[0.892, -0.838, -0.029, 0.133], [0.025, -0.042, -0.853, 0.880]])
    assert measures.score(paper) == pytest.approx(0.866, abs=1e-3)
    assert measures.score(np.array([[1, 1, 1, 0], [0, 0, 0, 1]])) == 0.75


def test_neighbour_distance_and_concentration_on_known_latents(rng):
    line = np.arange(100.0)[:, None]
    distances = measures.neighbour_distance(line, np.c_[3 * line, 4 * line][:, None])
    assert distances[[0, 3]] == pytest.approx([5, 7.5], abs=0.2)
    # In a chain, the ends are independent once the middle is known.
    matrix = measures.concentration(rng.standard_normal((5000, 3)).cumsum(1))
    assert matrix[0, 2] < 0.05 < 0.4 < matrix[0, 1]


def test_train_finds_the_agent_and_the_obstacle(robot_acci, tmp_path):
    recipe = tmp_path / "court récit.yaml"
    recipe.write_text(
        "\ufefflearning:\r\n  pretraining_steps: 300\r\n  steps: 500\r\n  rate: 2e-2\r\n", "utf-8"
    )
    robot_acci(
        "controllable", "train", "--world", "one-obstacle", "--recipe", recipe, "--out", tmp_path / "run"
    )
    results = json.loads((tmp_path / "run" / "results.json").read_text())
    correlation = np.abs(results["correlation"])
    assert sorted(correlation.argmax(0)) == [0, 0, 1, 1]
    assert results["score"] == pytest.approx(correlation.max(0).mean()) and results["score"] > 0.98
    assert sorted(np.argmax(results["policies"], 1)) == [0, 1, 2, 3]
    assert min(results["agent_iou"], results["obstacle_iou"]) > 0.8
    assert load_recipe(str(tmp_path / "run" / "recipe.yaml")).learning.rate == 0.02


def test_the_papers_recipe_compares_every_model_and_keeps_earlier_results(tmp_path):
    paper = load_recipe("paper")
    recipe = paper.model_copy(update={"learning": paper.learning.model_copy(update=BRIEF)})
    arguments = World("three-obstacles"), list(MODELS), recipe, 0, tmp_path, False, False
    run_experiment(*arguments)
    results, page = (
        json.loads((tmp_path / "results.json").read_text()),
        (tmp_path / "report.html").read_text(),
    )
    assert [results["model"], *results["comparisons"]] == list(MODELS)
    assert np.shape(results["correlation"]) == (2, 4) and np.shape(results["concentration"]) == (20, 20)
    assert all(f'id="{name}"' in page for name in MODELS)
    assert list(torch.load(tmp_path / "models.pt")) == list(MODELS)
    with pytest.raises(UserError, match="--overwrite"):
        run_experiment(*arguments)


def test_a_model_depends_on_its_seed_and_not_on_what_else_was_trained():
    def weights(seed, *names):
        models = Models(World("one-obstacle"), Recipe(learning=BRIEF), seed)
        return torch.nn.utils.parameters_to_vector([models[name] for name in names][-1].parameters())

    assert torch.equal(weights(0, "proposed"), weights(0, "thomas", "vae", "proposed"))
    assert not torch.equal(weights(0, "proposed"), weights(1, "proposed"))


def test_q_networks_learn_the_way_to_the_goal(rng):
    world, model = World("one-obstacle"), Model()
    model.uncontrollable = Autoencoder(4, Networks())
    axis = torch.linspace(-1, 1, 24)
    centroid = torch.cartesian_prod(axis, axis).repeat(1, 2) / 12
    model.uncontrollable.encode = lambda pictures: (pictures.flatten(1) @ centroid, None)
    outcomes = run_reward_task({"autoencoder": model}, RewardTask(trials=3, updates=1000), 0)
    curve = np.mean(outcomes["autoencoder"].curves["steps"], 0)
    assert np.median(outcomes["autoencoder"].steps) < 60 and curve[0] > 5 * curve[-1]
    assert "Steps to the goal" in render_report(world, 0, {}, world.draw_states(rng, 6), {}, outcomes)


def test_unknown_names_are_explained(tmp_path):
    with pytest.raises(UserError, match="Did you mean three-obstacles"):
        World("three-obstacle")
    with pytest.raises(UserError, match="Did you mean paper"):
        load_recipe("papr")
    (tmp_path / "typo.yaml").write_text("learning: {step: 3}")
    with pytest.raises(UserError, match="Did you mean steps"):
        load_recipe(str(tmp_path / "typo.yaml"))
