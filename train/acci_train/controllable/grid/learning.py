"""Trains the paper's model and those that it is compared with. They see pictures and actions, no more."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from acci_deploy.errors import UserError
from acci_train.controllable.grid.layers import Stamps
from acci_train.controllable.grid.networks import Autoencoder, Model, Policies
from acci_train.controllable.grid.objectives import control_loss
from acci_train.controllable.grid.settings import Recipe
from acci_train.controllable.grid.worlds import ACTIONS, World


class Experience:
    """A fixed training set: states, each with a few outcomes of every action."""

    def __init__(self, world: World, recipe: Recipe, rng: np.random.Generator) -> None:
        self._world, self._rng = world, rng
        each = len(ACTIONS) * recipe.objective.outcomes
        before = world.draw_states(rng, max(1, recipe.learning.transitions // each))[:, None]
        actions = np.arange(len(ACTIONS)).repeat(recipe.objective.outcomes)
        after, _ = world.step(before.repeat(each, 1), actions, rng)
        self._states = np.concatenate([before, after], 1)

    def pictures(self, count: int) -> Tensor:
        rows, columns = self._rng.integers(self._states.shape[:2], size=(count, 2)).T
        return self._world.render(self._states[rows, columns])

    def transitions(self, count: int) -> Tensor:
        """(count, 1 + actions * outcomes, 24, 24): a picture, then what followed each action."""
        return self._world.render(self._states[self._rng.integers(len(self._states), size=count)])


def fit(model: Model, experience: Experience, recipe: Recipe, steps: int) -> Model:
    """Minimize Eq. 4. With one half missing, that is Eq. 1 or a plain autoencoder's loss."""
    learning = recipe.learning
    optimizer = torch.optim.Adam(model.parameters(), learning.rate, fused=True)
    model.train()
    for step in range(steps):
        if model.uncontrollable and isinstance(decoder := model.uncontrollable.decoder, Stamps):
            decoder.hold_blurred((step + 1) / steps)
        pictures = experience.pictures(learning.pictures)
        drawn, divergences = zip(*(half(pictures) for half in model.halves))
        loss = (pictures - sum(drawn)).square().sum((1, 2)).mean() + sum(divergences)
        if model.controllable and model.policies:
            seen = experience.transitions(learning.states)
            latents, hidden = (
                values.unflatten(0, seen.shape[:2])
                for values in model.controllable.encode(seen.flatten(0, 1))
            )
            changes = (latents[:, 1:] - latents[:, :1]).unflatten(1, (len(ACTIONS), -1))
            loss = loss + control_loss(changes, model.policies(hidden[:, 0]), recipe.objective)
        if not loss.isfinite():
            raise UserError(f"The loss stopped being finite in update {step + 1}. Lower learning.rate.")
        model.zero_grad()
        loss.backward()
        if learning.anneal:
            optimizer.param_groups[0]["lr"] = learning.rate * min(1, 2 * (1 - step / steps))
        optimizer.step()
    return model.eval()


MODELS = {
    "proposed": "Both halves, the first pretrained",
    "thomas": "The controllable half alone (Thomas et al.)",
    "no-pretraining": "Both halves, from scratch",
    "empty-pretraining": "Both halves, the first pretrained without obstacles",
    "autoencoder": "A plain autoencoder",
    "vae": "A variational autoencoder",
}


class Models:
    """One seed's models in one world, each trained when it is first asked for."""

    def __init__(self, world: World, recipe: Recipe, seed: int) -> None:
        self._world, self._recipe, self._seed = world, recipe, seed
        self._trained: dict[str, Model] = {}

    def __getitem__(self, name: str) -> Model:
        if name not in self._trained:
            self._trained[name] = self._train(name)
        return self._trained[name]

    def _train(self, name: str) -> Model:
        recipe, pretrained = self._recipe, None
        if name == "proposed":
            pretrained = self["thomas"]
        elif name == "empty-pretraining":
            pretrained = Models(World("no-obstacles"), recipe, self._seed)["thomas"]

        # Seeded for each model, so that it is the same whichever others are trained.
        rng = np.random.default_rng([self._seed, list(MODELS).index(name)])
        torch.manual_seed(int(rng.integers(2**63)))
        model = deepcopy(pretrained) or Model()
        if name in ("thomas", "no-pretraining"):
            model.controllable = Autoencoder(len(ACTIONS), recipe.networks)
            model.policies = Policies(recipe.networks)
        if name != "thomas":
            latents = 20 if self._world.obstacles > 1 else 4
            model.uncontrollable = Autoencoder(latents, recipe.networks, variational=name == "vae")
        first, second = recipe.learning.pretraining_steps, recipe.learning.steps
        steps = second if pretrained else first if name == "thomas" else first + second
        return fit(model, Experience(self._world, recipe, rng), recipe, steps)
