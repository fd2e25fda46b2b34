"""Kills, full disks and bad files, on a recipe that reads the true state and trains in a moment."""

import os
import resource
import shutil
import signal
from itertools import count

import pytest
import torch

from acci_deploy.errors import UserError
from acci_deploy.staging import SCRATCH_PREFIX
from acci_train import training
from acci_train.commands import train as command
from acci_train.run import Run, locked
from acci_train.tasks.task import BUILT_IN

CPU = torch.device("cpu")
BRIEF = """
    schedule.iterations=2 schedule.checkpoint_every=1 sac.updates=2 sac.batch_size=8 sac.hidden=8
    sac.kept_steps=2000 collection.robots=2 collection.steps=4 collection.episode_steps=3
    randomization.episodes_per_verdict=1
"""


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    task = shutil.copytree(BUILT_IN / "cartpole", tmp_path_factory.mktemp("task") / "short") / "task.yaml"
    task.write_text(task.read_text().replace("episode_steps: 250", "episode_steps: 3"))

    def run(out, *changes, **options):
        changes = [*BRIEF.split(), *changes]
        command.train(str(task), "sac-state", device="cpu", changes=changes, out=out, **options)

    return run


@pytest.fixture(scope="module")
def whole(train, tmp_path_factory):
    train(folder := tmp_path_factory.mktemp("runs") / "whole")
    return folder


@pytest.fixture
def copied(whole, tmp_path):
    return Run.open(shutil.copytree(whole, tmp_path / "copy"))


def limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_kill_at_each_change_to_the_run_loses_nothing(train, whole, in_child, saved_state, tmp_path):
    for moment in count():
        folder, changes = tmp_path / f"run {moment}", count()

        def is_due(event, path, changes=changes, moment=moment):
            shows = event == "os.rename" or SCRATCH_PREFIX not in path
            return str(tmp_path) in path and shows and next(changes) == moment

        if (code := in_child(lambda folder=folder: train(folder), is_due)) == 0:
            break
        assert code == -signal.SIGKILL
        train(folder, resume=True)
        assert saved_state(folder) == saved_state(whole), moment
    assert moment >= 9


def test_a_kill_half_way_through_a_checkpoint_leaves_the_last(train, whole, in_child, saved_state, tmp_path):
    def at_the_second_checkpoint(event, path):
        if path.endswith("checkpoint.pt") and (tmp_path / "checkpoint.pt").exists():
            signal.signal(signal.SIGXFSZ, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
            limit_files((whole / "checkpoint.pt").stat().st_size // 2)

    assert in_child(lambda: train(tmp_path), at_the_second_checkpoint) == -signal.SIGKILL
    assert saved_state(tmp_path)["/progress/iteration"] == 1
    command.train(device="cpu", resume=True, out=tmp_path)
    assert saved_state(tmp_path) == saved_state(whole)
    assert [path.parent for path in tmp_path.rglob("checkpoint.pt")] == [tmp_path]


@pytest.mark.parametrize("room", [200, 20_000], ids=["events", "checkpoint"])
def test_a_full_disk_leaves_the_last_checkpoint_and_says_how_to_go_on(copied, in_child, capfd, room):
    recipe = copied.folder / "recipe.yaml"
    recipe.write_text(recipe.read_text().replace(" iterations: 2", " iterations: 3"))
    before = copied.checkpoint.read_bytes()

    def resume():
        limit_files(room)
        with pytest.raises(UserError, match=r"no room.*robot-acci train --resume --out"):
            training.train(Run.open(copied.folder), CPU)

    capfd.readouterr()
    assert in_child(resume) == 0
    assert "Exception" not in capfd.readouterr().err
    assert copied.checkpoint.read_bytes() == before
    training.train(Run.open(copied.folder), CPU)
    assert copied.restore(CPU).progress.iteration == 3


def test_another_seed_gives_another_policy(train, whole, saved_state, tmp_path):
    train(tmp_path, seed=1)
    ours, theirs = saved_state(tmp_path), saved_state(whole)
    assert all(ours[name] != theirs[name] for name in theirs if name.startswith("/sac/actor"))


def test_two_commands_cannot_write_one_run(copied):
    with locked(copied.folder), pytest.raises(UserError, match="Another command is writing"):
        training.train(copied, CPU)


def test_a_users_folder_is_not_taken_for_a_half_made_run(train, tmp_path):
    (tmp_path / "recipe.yaml").write_text("mine")
    with pytest.raises(UserError, match="is not a run"):
        train(tmp_path, resume=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_resuming_nothing_does_not_start_the_default_training(tmp_path):
    with pytest.raises(UserError, match="holds no run"):
        command.train(device="cpu", resume=True, out=tmp_path / "typo")
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_cannot_run_code(copied, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"progress": Trap()}, copied.checkpoint)
    with pytest.raises(UserError, match="more than tensors and plain values"):
        copied.restore(CPU)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("damage", ["cut short", "one bit", "empty"])
def test_a_damaged_checkpoint_is_named(copied, damage):
    content = bytearray(copied.checkpoint.read_bytes())
    weight = copied.restore(CPU).agent.sac.log_temperature.detach().numpy().tobytes()
    content[content.index(weight)] ^= 1
    copied.checkpoint.write_bytes(content[: {"cut short": 9000, "one bit": None, "empty": 0}[damage]])
    with pytest.raises(UserError, match=r"checkpoint\.pt is damaged"):
        copied.restore(CPU)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("recipe.yaml", " hidden: 8", " hidden: 16", "does not fit the run's recipe"),
        ("run.yaml", "format_version: 1", "format_version: 2\nnew: key", "newer run format 2"),
        ("run.yaml", "seed: 0", "seed: -1", "seed: .*line 2"),
    ],
)
def test_an_edited_run_names_its_fault(copied, name, old, new, message):
    path = copied.folder / name
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        Run.open(copied.folder).restore(CPU)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("sac.learning_rate=1e30", r"diverged in iteration 1: sac/critic_loss"),
        (
            "sac.learning_rate=1e39 sac.updates=1 sac.temperature_learning_rate=1e-9",
            "diverged in iteration 1",
        ),
        ("sac.kept_steps=100000000000000", "ran out of memory"),
    ],
)
def test_a_recipe_that_cannot_work_ends_with_its_cause_and_saves_nothing(train, tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        train(tmp_path, *changes.split())
    assert not (tmp_path / "checkpoint.pt").exists()


def test_physics_that_keeps_blowing_up_ends_the_run(edited_task, tmp_path):
    task, changes = edited_task(('gear="100"', 'gear="1e9"')), [*BRIEF.split(), "collection.steps=30"]
    with pytest.raises(UserError, match=r"physics blew up in \d+% of its steps"):
        command.train(str(task), "sac-state", device="cpu", changes=changes, out=tmp_path / "run")


def test_a_policy_that_did_not_learn_is_flagged(train, tmp_path, caplog):
    train(tmp_path)
    assert "did not learn" in caplog.text
