import numpy as np
import pytest
import torch
from torch.utils.tensorboard import SummaryWriter

from acci_deploy import Policy
from acci_deploy.bundle import TASK_FILE
from acci_train.explanation.attribution import attribute
from acci_train.explanation.curves import read_curves
from acci_train.explanation.decoding import open_pose, traverse
from acci_train.explanation.embedding import embed
from acci_train.explanation.freezing import freeze_each, group_slots
from acci_train.explanation.samples import draw_samples, look, mean_slots
from acci_train.recipes import load_recipe
from acci_train.tasks import load_task
from acci_train.vae.slots import Slots


@pytest.fixture(scope="module")
def policy(example_bundle):
    return Policy.load(example_bundle)


@pytest.fixture(scope="module")
def task(example_bundle):
    return load_task(example_bundle / TASK_FILE)


@pytest.fixture(scope="module")
def samples(policy, task):
    return draw_samples(policy, task, 60)


def test_samples_pair_each_frame_with_its_true_factors(policy, samples):
    slots = [slot.name for slot in policy.manifest.slots]
    for name in ["slide", "hinge.sin", "camera.roll", "backdrop.g"]:
        assert np.corrcoef(samples.latents[:, slots.index(name)], samples.factors[name])[0, 1] > 0.7
    assert not {"control.delay", "motor.gain", "backdrop.clutter"} & set(samples.factors)


def test_a_traversal_moves_only_what_its_slot_names(policy, task, samples):
    start = look(policy, task, "mujoco", {}, open_pose(task)).latent
    traversals = {traversal.slot.name: traversal for traversal in traverse(policy, start, samples.latents)}
    first, *_, last = (picture.mean((0, 1)) for picture in traversals["backdrop.g"].pictures)
    red, green, blue = last - first
    assert green > 150 and abs(red) < 5 and abs(blue) < 5


def test_the_policy_needs_the_hinge_and_not_the_colours(policy, task, monkeypatch):
    monkeypatch.setattr(task, "settings", task.settings.model_copy(update={"episode_steps": 40}))
    losses = freeze_each(policy.bundle, task, episodes=1)
    lost = {loss.slot: loss.mean_lost for loss in losses}
    assert max(lost, key=lost.get) == "hinge" and lost["hinge"] > 15
    assert lost["pole.color"] == lost["nothing"] == 0


def test_unanchored_slots_are_frozen_by_factor_and_with_their_variances(policy, task):
    slots = Slots(task, load_recipe("thesis-100")).described
    manifest = policy.manifest.model_copy(update={"slots": slots, "joints": []})
    groups = {name: [slots[index].name for index in group] for name, group in group_slots(manifest).items()}
    assert groups["z0"] == ["z0", "z0.variance"] and len(groups["pole.color"]) == 6
    assert mean_slots(manifest) == slots[:64]


def test_attributions_point_at_what_each_slot_reads():
    layer = torch.nn.AvgPool2d(2)

    def encode(frames):
        cells = layer(frames)
        return torch.stack([-cells[:, 0, 0, 3], cells[:, 1, 2, 1]], 1)

    frame = np.zeros((8, 8, 3), np.uint8)
    frame[:2, 6:, 0] = frame[4:6, 2:4, 1] = 255
    found = attribute(encode, layer, frame, slots=2)
    for maps in (found.saliency, found.grad_cam, found.local_cam):
        peaks = [np.array(np.unravel_index(heat.argmax(), heat.shape)) // 2 for heat in maps]
        assert np.array_equal(peaks, [(0, 3), (2, 1)])


def test_a_component_is_tied_to_its_slot_and_to_the_value():
    latents = np.random.default_rng(0).normal(size=(500, 3)) * [1, 3, 0.01]
    first, second, _ = embed(latents, 5 * latents[:, 0], ["a", "b", "c"]).components
    assert (first.slot, second.slot) == ("b", "a") and first.variance == pytest.approx(0.9, abs=0.03)
    assert abs(second.value_correlation) > 0.99 > 0.1 > abs(first.value_correlation)


def test_iterations_repeated_after_a_crash_count_as_they_last_went(tmp_path):
    for life, (start, values) in enumerate([(1, [1, 2, 3, 4]), (3, [30])]):
        with SummaryWriter(str(tmp_path), purge_step=start) as events:
            for step, value in enumerate(values, start):
                events.add_scalar("return", value, step)
        (written,) = tmp_path.glob("events.*")
        written.rename(tmp_path / f"{life}.tfevents")
    assert read_curves(tmp_path) == {"return": {1: 1, 2: 2, 3: 30}}
