"""Each loss, against a case worked by hand from the thesis's equation."""

import math

import numpy as np
import pytest
import torch

from acci_train.recipes import load_recipe
from acci_train.recipes.settings import SacSettings
from acci_train.sac.learner import Batch, Sac
from acci_train.sim.scenes import STATE
from acci_train.tasks import load_task
from acci_train.vae import losses
from acci_train.vae.decoder import Decoder
from acci_train.vae.differences import Pairs
from acci_train.vae.encoder import Attended
from acci_train.vae.learner import VaeLearner
from acci_train.vae.losses import Posterior
from acci_train.vae.masks import Masks
from acci_train.vae.scores import Evidence, stillness
from acci_train.vae.slots import Slots

CPU = torch.device("cpu")


def test_shared_slots_are_averaged_and_changed_ones_kept():
    both = Posterior(torch.tensor([[0.0, 1], [2, 5]]), torch.tensor([[1.0, 1], [3, 4]]).log())
    shared = losses.share_slots(both, torch.tensor([[False, True]]))
    assert shared.mean.tolist() == [[1, 1], [1, 5]]
    assert shared.log_variance.exp().numpy() == pytest.approx(np.array([[2, 1], [2, 4]]))


def test_divergence():
    posterior = Posterior(torch.tensor([[2.0, 0]]), torch.tensor([[0.25, 1]]).log())
    assert losses.divergence(posterior).item() == pytest.approx(math.log(2) + (0.25 + 4) / 2 - 0.5)


def test_reconstruction_errors():
    drawn, frames = torch.tensor([[0.5, 0.25], [1, 0]]), torch.tensor([[1, 0.5], [1, 0]])
    assert losses.squared_error(drawn, frames).item() == (0.25 + 0.0625) / 2
    likelihood = 0.5 * math.sqrt(0.25 * 0.75)
    assert losses.bernoulli_error(drawn, frames).item() == pytest.approx(-math.log(likelihood) / 2)


def test_ada_gvae_takes_the_upper_half_of_the_divergences_for_changed():
    # The four slots' divergences are 0, 0.5, 2 and (8 - ln 8 - 1) / 2 = 2.46, so the line is at 1.23.
    means, variances = (
        torch.tensor([[0.0, 0, 0, 0], [0, 1, 2, 0]]),
        torch.tensor([[1.0, 1, 1, 8], [1, 1, 1, 1]]),
    )
    assert losses.infer_changed(Posterior(means, variances.log())).tolist() == [[False, False, True, True]]


def test_the_published_score_counts_only_pairs_that_share_the_slot():
    read, changed = np.array([[[0], [0.1]], [[1], [0.7]], [[0], [9]]]), np.array([[False], [False], [True]])
    assert stillness(Evidence(read, read, changed, None, None).leaks()) == pytest.approx(math.exp(-0.2))


@pytest.mark.parametrize(
    ("name", "capacity", "expected"),
    [
        ("thesis-500", 200, 12288 * math.log(2) + 500 * abs(64 * 2 - 200)),
        ("darla", 0, 12288 * math.log(2) + 4 * 64 * 2),
        ("sac-vae-16", 0, 36864 * 0.25 + 16 * 64 * math.tanh(2) ** 2 / 2),
        ("sac-ae", 0, 36864 * 0.25 + 0.037 * 64 * math.tanh(2) ** 2 / 2),
    ],
)
def test_a_recipe_s_whole_loss(task, name, capacity, expected):
    """With no weights, every mean is 2 before any tanh, every variance 1, and every logit or pixel 0."""
    recipe = load_recipe(name)
    vae = VaeLearner(task, Slots(task, recipe), recipe.vae, CPU).requires_grad_(False)
    for weight in vae.parameters():
        weight.zero_()
    (vae.encoder.squash[0] if vae.encoder.squash else vae.encoder.out).bias[:64] = 2
    frames = torch.full((2, 3 * recipe.vae.stacked_frames, 64, 64), 0.5)
    pairs = Pairs(frames, torch.zeros(1, 64, dtype=torch.bool), torch.zeros(1), torch.zeros(1))
    terms, _ = vae(pairs, capacity, np.random.default_rng(0))
    assert terms["loss"].item() == pytest.approx(expected, rel=1e-5)


def test_sac_s_losses():
    """The critics say 1 and 3, their targets 4 and 6, and the actor draws 0 with a deviation of 1."""

    class NoNoise:
        def standard_normal(self, shape, kind):
            return np.zeros(shape, kind)

    middle = (-math.e, 1)  # The actor's sigmoid(1) of the way from one to the other is 0.
    settings = SacSettings(
        estimator_updates=0, huber_knee=None, start_temperature=0.5, log_std_range=middle, learning_rate=1e-12
    )
    sac = Sac((1, 1), 1, 1, settings, CPU)
    with torch.no_grad():
        for network in (sac.actor, sac.critics, sac.targets):
            for weight in network.parameters():
                weight.zero_()
        sac.critics.biases[-1][:, 0, 0], sac.targets.biases[-1][:, 0, 0] = torch.tensor([[1.0, 3], [4, 6]])
    batch = Batch(*torch.zeros(5, 1, 1), reward=torch.tensor([2.0]), discount=torch.tensor([0.9]))
    terms = {name: term.item() for name, term in sac.update(batch, 0, NoNoise()).items()}

    entropy = math.log(2 * math.pi) / 2
    target = 2 + 0.9 * (4 + 0.5 * entropy)
    assert terms["critic_loss"] == pytest.approx(((1 - target) ** 2 + (3 - target) ** 2) / 4, rel=1e-5)
    assert terms["actor_loss"] == pytest.approx(-1 - 0.5 * entropy, rel=1e-5)
    assert sac.log_temperature.exp() < 0.5  # The entropy is above its target.
    assert sac.targets.biases[-1].flatten().tolist() == pytest.approx([3.85, 5.85])


def test_masks_come_from_the_pixels_that_a_repaint_changed():
    """The pole's pair differs in one pixel, 0.5 right of and 1.5 below the centre of cell (8, 8), and faintly
    in another. The second pair differs in its state, so it says nothing of where a part is."""
    recipe = load_recipe("acci-pairs")
    task = load_task(recipe.task)
    slots = Slots(task, recipe)
    frames = torch.zeros(4, 3, 64, 64)
    frames[2, 0, 35, 34], frames[2, 1, 5, 5], frames[3, 0, 9, 9] = 0.5, 0.05, 1
    changed = torch.from_numpy(np.array([slots.moved_by("pole.color"), slots.moved_by(STATE)]))
    attention = torch.full((4, 3, 16, 16), 1e-9)
    attention[:, 2, 8:10, 8:10] = torch.tensor([[0.4, 0.3], [0.2, 0.1]])
    decoder = Decoder(task, slots).requires_grad_(False)
    decoder.place.out.bias[:] = torch.tensor([-1.0, 0, 1, 0]).repeat(3)  # Each stroke: x from -8 to 8.
    attended = Attended(attention.flatten(2).log(), torch.tensor([[5.0, 0], [0, 2], [11, 4]]).expand(4, 3, 2))

    terms = Masks(decoder, task, slots, CPU)(attended, torch.zeros(4, 16), Pairs(frames, changed, None, None))
    shares = np.outer([5 / 8, 3 / 8], [7 / 8, 1 / 8])
    assert terms["attention"].item() == pytest.approx(
        -(shares * np.log([[0.4, 0.3], [0.2, 0.1]])).sum() / 2, 1e-4
    )
    assert terms["strokes"].item() == pytest.approx(1 + math.sqrt(5) + math.sqrt(26), abs=0.01)
    # Those cells lie 2 and 6 pixels below the stroke.
    assert terms["cover"].item() == pytest.approx((5 / 8 * math.sqrt(5) + 3 / 8 * math.sqrt(37)) / 2, 1e-3)
