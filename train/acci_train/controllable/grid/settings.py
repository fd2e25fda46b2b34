"""A recipe for the grid worlds. The defaults are the `steady` recipe."""

from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from acci_deploy.errors import UserError
from acci_deploy.settings import Settings, parse_yaml, suggest, validate

BUILT_IN = {path.stem: path for path in Path(__file__).with_name("recipes").glob("*.yaml")}


class Objective(Settings):
    outcomes: PositiveInt = 1
    """Next states drawn for each state and action: N of Eq. 8."""
    selectivity: NonNegativeFloat = 8.0
    """Lambda of Eq. 4. It weighs a sum over the outcomes."""
    steadiness: NonNegativeFloat = 10.0
    """The weight on each policy having an action to itself, which raises its latent evenly."""
    reinforce: bool = False
    """Sample each policy's action, in place of summing over the four."""


class Networks(Settings):
    layers: Literal["spatial", "paper"] = "spatial"
    """`spatial` pools filters into places, and draws stamps at places. `paper` is its appendix A.3.1."""
    policies_see_state: bool = False
    """Otherwise a policy is the same in every state."""


class Learning(Settings):
    transitions: PositiveInt = 200_000
    """The size of the training set."""
    pretraining_steps: PositiveInt = 400
    """Updates of the controllable half alone."""
    steps: PositiveInt = 1100
    """Updates of both halves together. A model that is not pretrained gets these and the above."""
    states: PositiveInt = 4
    """States whose outcomes one update looks at."""
    pictures: PositiveInt = 32
    """Pictures that one update reconstructs."""
    rate: PositiveFloat = 0.012
    """Adam's."""
    anneal: bool = True
    """Lower the rate to zero over the second half of each stage."""


class RewardTask(Settings):
    trials: PositiveInt = 10
    """Q-networks trained on each encoder."""
    updates: int = Field(default=3000, ge=10)
    """Each follows one step in each of a trial's worlds."""
    worlds: PositiveInt = 32
    """Copies of the world that a trial steps side by side."""
    units: PositiveInt = 2
    """Of the LSTM, and of the layer that reads the uncontrollable latents."""
    discount: float = Field(default=0.9, ge=0, lt=1)
    optimizer: Literal["adam", "sgd"] = "adam"
    rate: PositiveFloat = 0.003
    """For the squared error summed over a batch."""


class Recipe(Settings):
    objective: Objective = Objective()
    networks: Networks = Networks()
    learning: Learning = Learning()
    reward_task: RewardTask = RewardTask()


def load_recipe(name_or_file: str) -> Recipe:
    path = BUILT_IN.get(name_or_file) or Path(name_or_file).expanduser()
    if not path.is_file():
        raise UserError(f"There is no recipe or file {path}. {suggest(path.name, sorted(BUILT_IN))}")
    return validate(Recipe, parse_yaml(path, path) or {}, path)
