"""A recipe is the settings of a training run: a built-in one by name, or a YAML file."""

from acci_train.recipes.loading import load_recipe
from acci_train.recipes.settings import Recipe

__all__ = ["Recipe", "load_recipe"]
