import multiprocessing
import os
import signal
import sys

import pytest
import torch

from acci_train.tasks import load_task
from acci_train.tasks.task import BUILT_IN

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def task():
    return load_task("cartpole")


@pytest.fixture(scope="session")
def tiny():
    """Recipe changes that keep every part of training and make it take seconds."""
    return [
        "schedule.iterations=3",
        "schedule.warmup_iterations=1",
        "schedule.checkpoint_every=1",
        "schedule.held_out_scenes=128",
        "vae.updates=3",
        "vae.pairs=6",
        "vae.singles=2",
        "vae.fresh_scenes=12",
        "vae.kept_scenes=30",
        "sac.updates=6",
        "sac.estimator_updates=3",
        "sac.batch_size=16",
        "sac.estimator_batch_size=16",
        "sac.kept_steps=60",
        "collection.robots=2",
        "collection.blind_robots=2",
        "collection.steps=6",
        "collection.episode_steps=5",
        "randomization.pairs_per_verdict=2",
        "randomization.episodes_per_verdict=2",
        "randomization.widen_above=0.2",
    ]


@pytest.fixture
def edited_task(tmp_path):
    """Writes the cart-pole with some text replaced, and gives its YAML file."""

    def write(*replacements):
        files = {path.name: path.read_text() for path in (BUILT_IN / "cartpole").iterdir() if path.is_file()}
        for old, new in replacements:
            assert any(old in text for text in files.values()), old
            files = {name: text.replace(old, new) for name, text in files.items()}
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        return tmp_path / "task.yaml"

    return write


@pytest.fixture(scope="session")
def in_child():
    """Runs a function in a fork, which need not import torch again, and gives its exit code.

    With `kill_at`, SIGKILL ends it just before the first change to a file for which that is true.
    """

    def run(work, kill_at=lambda event, path: False):
        def watch(event, arguments):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in ("os.mkdir", "os.rename", "os.remove")) and kill_at(
                event, str(arguments[0])
            ):
                os.kill(os.getpid(), signal.SIGKILL)

        child = multiprocessing.get_context("fork").Process(target=lambda: (sys.addaudithook(watch), work()))
        child.start()
        child.join(120)
        child.kill()
        return child.exitcode

    return run


@pytest.fixture(scope="session")
def saved_state():
    """Every tensor and value of a run's checkpoint, by its place, except the time that training took."""

    def flatten(value, place):
        if isinstance(value, dict):
            return [row for name, item in value.items() for row in flatten(item, f"{place}/{name}")]
        return [(place, value.contiguous().numpy().tobytes() if torch.is_tensor(value) else value)]

    def read(folder):
        state = dict(flatten(torch.load(folder / "checkpoint.pt", weights_only=True), ""))
        del state["/progress/seconds"]
        return state

    return read
