"""Every release must open format_1/bundle and act as the first did. Never export it again.

Its manifest, task and actor come from a short training. To keep it small, its encoder is a linear map of a
4x4 thumbnail, and its decoder paints one colour.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from acci_deploy import Policy
from acci_deploy.recordings.writer import write_bag
from acci_deploy.replay.run import replay

FOLDER = Path(__file__).with_name("format_1")


def frames():
    row, column, channel = np.indices((128, 192, 3))
    return [
        ((row * (step + 1) // 8 + column // (channel + 1) + 40 * step) % 256).astype("u1")
        for step in range(12)
    ]


def test_the_frozen_bundle_gives_the_actions_that_it_first_gave(caplog):
    policy, expected = Policy.load(FOLDER / "bundle"), json.loads((FOLDER / "expected.json").read_text())
    steps = [policy.step(frame) for frame in frames()]
    assert [step.action[0] for step in steps] == pytest.approx(expected["actions"], abs=0.01)
    assert steps[-1].latent == pytest.approx(expected["last_latent"], abs=1e-3)
    assert policy.reconstruct(steps[-1].latent).shape == (64, 64, 3)
    assert not caplog.text


def test_it_replays(tmp_path):
    with write_bag(tmp_path / "drive.mcap") as bag:
        for index, frame in enumerate(frames(), 1):
            bag.write("/image", index * 40_000_000, bag.image(index * 40_000_000, frame))
    replay(tmp_path / "drive.mcap", FOLDER / "bundle", tmp_path)
    actions = np.loadtxt(tmp_path / "steps.csv", delimiter=",", skiprows=1)[:, 1]
    assert actions == pytest.approx(json.loads((FOLDER / "expected.json").read_text())["actions"], abs=0.01)
