import json
import signal
import sys
from itertools import count

import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_train import training
from acci_train.export import export_bundle
from acci_train.export.graphs import ActorGraph
from acci_train.recipes import load_recipe
from acci_train.run import LEARNED, Run
from acci_train.sim import gl
from acci_train.tasks import load_task

CPU = torch.device("cpu")
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def trained(run, device=CPU):
    trainer = run.restore(device)
    list(trainer.iterate())
    return trainer


@pytest.fixture(scope="module")
def finished(robot_acci, tiny, tmp_path_factory):
    """A run made by the command, scaled down from twice the tiny recipe."""
    folder = tmp_path_factory.mktemp("runs") / "première run"
    longer = [*tiny, "schedule.iterations=6", "schedule.warmup_iterations=2"]
    result = robot_acci(
        "train", "--device=cpu", "--scale=0.5", *(f"--set={change}" for change in longer), "--out", folder
    )
    assert "did not learn" in result.stderr
    return folder


def test_a_scaled_run_goes_from_train_to_eval(robot_acci, finished, tiny, tmp_path):
    assert Run.open(finished).recipe == load_recipe(changes=tiny)
    video = tmp_path / "swing.gif"
    evaluated = robot_acci("eval", finished / "bundle", "--episodes=2", "--json", "--video", video)
    assert "did not learn" in evaluated.stderr
    result = json.loads(evaluated.stdout)
    assert (result["simulator"], len(result["returns"])) == ("pybullet", 2)
    assert -250 <= result["mean_return"] < 100
    with Image.open(video) as film:
        assert film.n_frames > 20


def test_tensorboard_gets_the_whole_story(finished):
    tags = EventAccumulator(str(finished)).Reload().Tags()
    wanted = {"vae/loss", "vae/capacity", "sac/critic_loss", "range/pole.color", "range/control.delay"}
    assert wanted <= set(tags["scalars"])
    assert any(tag.startswith("score/") for tag in tags["scalars"])
    assert tags["images"]


def test_a_run_is_never_overwritten_or_resumed_as_another(robot_acci, finished):
    assert "--resume" in robot_acci("train", "--out", finished, fails=True).stderr
    assert (
        "another --seed" in robot_acci("train", "--out", finished, "--resume", "--seed=4", fails=True).stderr
    )


def test_a_run_killed_again_and_again_ends_as_an_unbroken_one(
    robot_acci, task, tiny, finished, in_child, saved_state, tmp_path
):
    if "llvmpipe" not in gl.describe():
        pytest.skip("a fork cannot use a GPU's context")
    run = Run.create(tmp_path / "run", task, load_recipe(changes=tiny), 0)

    def in_a_later_checkpoint(event, path):
        return event == "os.rename" and path.endswith("checkpoint.pt") and next(saves) == 2

    def in_export(event, path):
        return path.endswith("task.yaml")

    saves = count()
    for moment in (in_a_later_checkpoint, in_export):
        assert in_child(lambda: training.train(Run.open(run.folder), CPU), moment) == -signal.SIGKILL
    assert saved_state(run.folder) == saved_state(finished)
    assert not run.bundle.exists()

    robot_acci("export", run.folder)
    assert Policy.load(run.bundle).manifest == Policy.load(finished / "bundle").manifest
    assert not list(run.folder.glob(".robot-acci-*"))


def test_a_new_run_starts_from_its_parents_weights(task, finished, saved_state, tmp_path):
    parent = Run.open(finished)
    heir = Run.create(tmp_path, task, parent.recipe, 1, parent)
    heir.save(heir.restore(CPU))
    ours, theirs = saved_state(tmp_path), saved_state(finished)
    assert ours["/progress/iteration"] == 0
    assert (names := [name for name in theirs if name.startswith(("/vae/", "/sac/"))])
    assert all(ours[name] == theirs[name] for name in names)


def test_export_refuses_actions_that_are_scaled_wrongly(finished, monkeypatch, tmp_path):
    forward = ActorGraph.forward
    monkeypatch.setattr(ActorGraph, "forward", lambda self, *histories: forward(self, *histories) / 100)
    with pytest.raises(UserError, match="exported action differs"):
        export_bundle(Run.open(finished).restore(CPU, LEARNED), tmp_path / "bundle")
    assert not list(tmp_path.iterdir())


def test_training_gives_the_caller_its_arithmetic_back(task, tmp_path):
    recipe = load_recipe("sac-state", ["schedule.iterations=1", "sac.updates=2"])
    torch.set_num_threads(3)
    training.train(Run.create(tmp_path / "run", task, recipe, 0), CPU)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    assert threads == 3
    assert sys.float_info.min / 2 > 0


def test_divergence_ends_the_run_with_its_cause(task, tiny, tmp_path):
    with pytest.raises(UserError, match="diverged"):
        trained(Run.create(tmp_path / "run", task, load_recipe(changes=[*tiny, "vae.learning_rate=1e30"]), 0))


@pytest.mark.parametrize("device", DEVICES)
def test_another_robot_trains_and_exports(tiny, tmp_path, device):
    (tmp_path / "arm.xml").write_text("""
    <mujoco><worldbody>
      <camera name="top" pos="0 0 1.2"/>
      <geom type="sphere" size="0.03"/>
      <body><joint name="shoulder" axis="0 0 1"/><geom type="box" pos="0.1 0 0" size="0.1 0.02 0.02"/>
        <body pos="0.2 0 0"><joint name="elbow" axis="0 0 1" range="-120 120"/>
          <geom name="hand" type="capsule" fromto="0 0 0 0.2 0 0" size="0.02" rgba="1 0 0 1"/></body></body>
    </worldbody><actuator>
      <motor joint="shoulder" ctrlrange="-0.2 0.4"/><motor joint="elbow" gear="0.1" ctrlrange="-1 1"/>
    </actuator></mujoco>""")
    (tmp_path / "task.yaml").write_text("""
    {name: arm, model: arm.xml, camera: top, image_size: 48, control_rate_hz: 20, episode_steps: 20,
     solved_return: 15, reward: [{term: upright, joint: shoulder}], encoders: [shoulder, elbow],
     factors: {hand.color: [0, 1]}}""")
    run = Run.create(tmp_path / "run", load_task(tmp_path), load_recipe(changes=tiny), 0)
    export_bundle(trained(run, device=torch.device(device)), run.bundle)

    policy = Policy.load(run.bundle)
    names = [
        "shoulder.cos",
        "shoulder.sin",
        "elbow",
        "state.trust",
        "hand.color.r",
        "hand.color.g",
        "hand.color.b",
    ]
    assert [slot.name for slot in policy.manifest.slots] == names
    action = policy.step(np.zeros((100, 200, 3), np.uint8), [0, 0]).action
    assert (np.abs(action - [0.1, 0]) <= [0.3, 0.1]).all()
