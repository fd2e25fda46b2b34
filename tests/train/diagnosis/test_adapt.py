import json

import numpy as np
import pytest
import torch

from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_train import train
from acci_train.adaptation import adapt
from acci_train.diagnosis import Source
from acci_train.randomization import Randomization
from acci_train.run import Run
from acci_train.sim.clutter import Clutter
from acci_train.sim.scenes import PATTERN
from acci_train.tasks.factors import CLUTTER

CPU = torch.device("cpu")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_new_run_is_centred_on_the_recorded_robot(recorded, edited_task, tiny, tmp_path):
    train(edited_task(("episode_steps: 250", "episode_steps: 30")), tmp_path / "old", changes=tiny)
    parent, before = Run.open(tmp_path / "old"), contents(tmp_path / "old")

    swapped = recorded(spoil=lambda frame: np.ascontiguousarray(frame[..., ::-1]), steps=25, name="bgr.mcap")
    with pytest.raises(UserError, match="Red and blue are swapped"):
        adapt(Source(swapped), parent, tmp_path / "new", CPU)
    assert not (tmp_path / "new").exists()

    bag = recorded("camera.roll=20 backdrop=0.5,0.1,0.1", commands=False, steps=40)
    done = adapt(Source(bag), parent, tmp_path / "new", CPU)
    assert contents(tmp_path / "old") == before
    assert json.loads((tmp_path / "new/adaptation.json").read_text())["after"] == done.after

    run = Run.open(tmp_path / "new")
    trained = {
        factor.name: (*factor.low, *factor.high) for factor in Policy.load(run.bundle).manifest.factors
    }
    assert trained["camera.roll"] == pytest.approx((17, 23), abs=1)
    assert trained["motor.gain"] == (0.7, 1.15), "what the bag cannot show keeps its whole range"

    rng = np.random.default_rng(0)
    scenes = Randomization(run.task, run.recipe.randomization).draw_scenes(rng, np.zeros((200, 2)))
    walls = Clutter(run.task, rng, CPU)(scenes[PATTERN][scenes[CLUTTER][:, 0] == 1]).mean((2, 3))
    assert ((walls - torch.tensor([0.5, 0.1, 0.1])).abs().amax(1) < 0.15).sum() > 90

    with pytest.raises(UserError, match="not begun from this recording"):
        adapt(Source(bag), parent, tmp_path / "old", CPU, resume=True)
    with pytest.raises(UserError, match="already exists"):
        adapt(Source(bag), parent, tmp_path / "old", CPU)
