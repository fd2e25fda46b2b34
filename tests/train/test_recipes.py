"""Every built-in recipe, shrunk to seconds, on a task that one frame solves."""

from statistics import fmean

import numpy as np
import pytest
import torch

from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_train import hardware, training
from acci_train.export import export_bundle
from acci_train.playing import usual_returns
from acci_train.recipes import load_recipe
from acci_train.run import Run
from acci_train.tasks import load_task
from acci_train.trainer import Trainer

CPU = torch.device("cpu")
# Architecture, shared gradients, frames at once, decoder, beta or gamma, and whether slots are shared.
TABLE_5_2 = {
    "sac-ae": ("yarats", True, 3, "mse", 0.037, False),
    "sac-vae": ("yarats", True, 3, "mse", 1, False),
    "sac-vae-4": ("yarats", True, 3, "mse", 4, False),
    "sac-vae-16": ("yarats", True, 3, "mse", 16, False),
    "darla": ("higgins", False, 1, "bernoulli", 4, False),
    "thesis-collective-mse": ("yarats", False, 3, "mse", 100, True),
    "thesis-collective-bernoulli": ("yarats", False, 3, "bernoulli", 100, True),
    "thesis-100": ("higgins", False, 1, "bernoulli", 100, True),
    "thesis-500": ("higgins", False, 1, "bernoulli", 500, True),
}


@pytest.fixture(scope="module")
def block(tmp_path_factory):
    """Push a big block to the middle of the picture. Standing still costs about 2.7 an episode."""
    folder = tmp_path_factory.mktemp("block")
    (folder / "block.xml").write_text("""
    <mujoco><option integrator="implicit" timestep="0.1"/><worldbody>
      <camera name="top" pos="0 0 3.5"/>
      <body><joint name="x" type="slide" axis="1 0 0" range="-1 1" damping="100"/>
        <geom name="block" type="box" size="0.4 1 0.05" mass="1"/></body>
    </worldbody><actuator><motor joint="x" ctrlrange="-400 400"/></actuator></mujoco>""")
    (folder / "task.yaml").write_text("""
    {name: block, model: block.xml, camera: top, image_size: 32, control_rate_hz: 10, episode_steps: 8,
     solved_return: -1, joints: {x: {start_spread: 1}}, reward: [{term: joint_target, joint: x, target: 0}],
     factors: {block.color: [0.6, 1]}}""")
    return load_task(folder)


def shrunk(name, *changes):
    """Smaller and shorter, with the recipe's own networks, losses and stages.

    The block's frame has a quarter of the pixels, and so of the error that the divergence is weighed against.
    """
    recipe = load_recipe(name)
    schedule, updates = recipe.schedule, 30 if recipe.sac.trains_encoder or not recipe.sees_pixels else 70
    smaller = f"""
        schedule.iterations=4 schedule.cooling_share=0.5 schedule.held_out_scenes=128 randomization.every=1
        schedule.warmup_iterations={min(2, schedule.warmup_iterations)}
        schedule.scouting_iterations={min(1, schedule.scouting_iterations)}
        vae.channels=[8,8,8,8] vae.latents=6 vae.base_capacity={3 * recipe.vae.variational}
        vae.capacity_weight={recipe.vae.capacity_weight / 4}
        vae.learning_rate=3e-3 vae.updates={updates} vae.pairs=8 vae.fresh_scenes=30
        sac.updates={updates} sac.batch_size=16 sac.hidden=32 sac.learning_rate=3e-3 sac.actor_every=1
        sac.discount=0.3 sac.start_temperature=0.03 collection.random_steps=60
        collection.robots=24 collection.test_robots=0 collection.steps=5 collection.episode_steps=3
    """
    return load_recipe(name, [*smaller.split(), *changes])


def trained(task, recipe):
    trainer = Trainer(task, recipe, 0, CPU)
    return trainer, list(trainer.iterate(cores=1))


@pytest.mark.parametrize("name", [*TABLE_5_2, "acci-pairs", "sac-state-thesis"])
def test_a_recipe_learns_a_trivial_task(block, name):
    trainer, _ = trained(block, shrunk(name))
    assert fmean(usual_returns(trainer, 16)) > -1


@pytest.mark.parametrize(("name", "row"), TABLE_5_2.items())
def test_a_row_has_the_thesis_s_settings(name, row):
    recipe = load_recipe(name)
    vae, sac, shares = recipe.vae, recipe.sac, recipe.vae.sharing == "known"
    assert (
        vae.architecture,
        sac.trains_encoder,
        vae.stacked_frames,
        vae.likelihood,
        vae.capacity_weight,
        shares,
    ) == row
    assert vae.stacked_frames * recipe.observation.history == 3
    assert (sac.kept_steps, sac.batch_size, sac.hidden, vae.latents) == (500_000, 128, 1024, 64)
    assert recipe.schedule.iterations * recipe.collection.steps * recipe.collection.robots == 1_000_000


@pytest.mark.parametrize("name", ["thesis-collective-mse", "darla"])
def test_a_plain_vae_resumes_exactly_and_exports(block, name, tmp_path):
    recipe = shrunk(name, "sac.updates=2", "vae.updates=2", "sac.kept_steps=100", "collection.robots=12")
    run, (whole, _) = Run.create(tmp_path / "run", block, recipe, 0), trained(block, recipe)
    for _ in range(recipe.schedule.length):
        trainer = run.restore(CPU)
        next(trainer.iterate(cores=1))
        run.save(trainer)
    assert all(map(torch.equal, trainer.agent.sac.parameters(), whole.agent.sac.parameters()))

    export_bundle(trainer, run.bundle)
    policy = Policy.load(run.bundle)
    step = policy.step(np.zeros((48, 64, 3), np.uint8))
    assert [slot.name for slot in policy.manifest.slots][::6] == ["z0", "z0.variance"]
    assert policy.reconstruct(step.latent).shape == step.frame.shape
    assert not policy.manifest.joints


def test_only_shared_gradients_let_the_critics_move_the_encoder(block):
    def moves(trains_encoder):
        idle_vae = "vae.reconstruction_weight=0", "vae.capacity_weight=0", "sac.updates=1"
        recipe = shrunk("sac-ae", *idle_vae, f"sac.trains_encoder={trains_encoder}")
        before, after = (
            each.vision.vae.encoder for each in (Trainer(block, recipe, 0, CPU), trained(block, recipe)[0])
        )
        return not all(map(torch.equal, before.parameters(), after.parameters()))

    assert (moves(True), moves(False)) == (True, False)


@pytest.mark.parametrize(
    ("changes", "width"),
    [
        (["randomization.widen_above=0.8"], 0.26),
        (["randomization.start_width=1"], 1),
        (["randomization.widen_by=returns", "vae.sharing=inferred", "randomization.narrow_below=0"], None),
    ],
    ids=["stillness", "fixed", "returns"],
)
def test_each_way_of_randomizing(block, changes, width):
    lenient = ["randomization.episodes_per_verdict=1", "randomization.widen_above=0"] if width is None else []
    _, reports = trained(block, shrunk("thesis-100", "sac.updates=1", *changes, *lenient))
    assert reports[-1].scalars["range/block.color"] == (width or 0.26)


def test_a_run_that_would_not_fit_says_so_first(task, monkeypatch):
    monkeypatch.setattr(hardware, "memory_bytes", lambda device: 8e9)
    with pytest.raises(UserError, match=r"12\.3 GB.*sac\.kept_steps=264485"):
        training.check_it_can_run(task, load_recipe("thesis-100"), CPU)
    training.check_it_can_run(task, load_recipe("thesis-100", ["sac.kept_steps=264485"]), CPU)


def test_a_file_builds_on_its_base(tmp_path):
    (tmp_path / "wide.yaml").write_text("base: darla\nvae: {latents: 10}\n")
    (tmp_path / "mine.yaml").write_text("base: wide.yaml\nvae: {capacity_weight: 2e0}\n")
    assert load_recipe(tmp_path / "mine.yaml") == load_recipe(
        "darla", ["vae.latents=10", "vae.capacity_weight=2"]
    )
    (tmp_path / "wide.yaml").write_text("base: mine.yaml\n")
    with pytest.raises(UserError, match="its own base"):
        load_recipe(tmp_path / "mine.yaml")


def test_settings_that_do_not_fit_together_are_refused():
    with pytest.raises(UserError, match="blind_robots must be 0"):
        load_recipe("acci", ["randomization.widen_by=returns"])


def test_a_time_budget_ends_the_run_with_every_stage_run(block):
    _, reports = trained(block, shrunk("darla", "schedule.minutes=0.02", "sac.updates=1", "vae.updates=1"))
    assert reports[-2].scalars["time/seconds"] < 1.2 <= reports[-1].scalars["time/seconds"]
    assert reports[0].stage == "gathering frames"
