"""From a drafted task to a recorded bag, with everything that the cart-pole lacks."""

import pytest

from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_deploy.recordings.joints import JOINT_TOPIC
from acci_train import train
from acci_train.authoring.draft import draft_task
from acci_train.evaluation.running import drive
from acci_train.record import record
from acci_train.rigs import open_rig
from acci_train.tasks import load_task

TINY = "vae.updates=2 vae.fresh_scenes=12 sac.updates=4 sac.estimator_updates=2 collection.robots=2"
TINY += " collection.blind_robots=2 schedule.held_out_scenes=128"
EDITS = {
    "encoders: []": "encoders: [elbow]\nreward_code: reward.py\nhistory: 10",
    "episode_steps: 150": "episode_steps: 10",
    "image_size: 64": "image_size: 48",
    "\nreward:": "\nreward:\n  - {term: python, function: height}",
    "\nfactors:": "\nfactors:\n  upper.length: [0.15, 0.25]\n  fore.mass: [0.05, 0.2]",
}


def test_a_users_model_trains_exports_and_drives_pybullet(desk_arm, tmp_path):
    draft_task(desk_arm() / "scene.xml", mine := tmp_path / "mine")
    text = (mine / "task.yaml").read_text()
    for old, new in EDITS.items():
        text = text.replace(old, new)
    (mine / "task.yaml").write_text(text)
    (mine / "reward.py").write_text("def height(outcome): return outcome.point('tip')[..., 2]")

    policy = Policy.load(train(mine, tmp_path / "run", scale=0.02, changes=TINY.split(), device="cpu"))
    manifest, task = policy.manifest, load_task(policy.bundle.folder / "task")
    assert (manifest.camera.width, manifest.history.frames, manifest.encoders) == (48, 10, ["elbow"])
    assert {"upper.length", "fore.mass"} & {slot.name for slot in manifest.slots} == {"upper.length"}

    with open_rig(task, "pybullet") as rig:
        record(policy, rig, tmp_path / "drive.mcap")
        with pytest.raises(UserError, match="--reward-code"):
            drive(policy, rig)
    assert JOINT_TOPIC.encode() in (tmp_path / "drive.mcap").read_bytes()
