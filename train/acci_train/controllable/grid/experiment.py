"""One run: trains the models asked for, measures them and writes the folder."""

import json
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from acci_deploy.progress import progress_bar
from acci_deploy.settings import write_settings
from acci_deploy.staging import staged
from acci_train.controllable.grid.learning import Models
from acci_train.controllable.grid.measures import SAMPLES, Measures, measure
from acci_train.controllable.grid.page import render_report
from acci_train.controllable.grid.reward_task import ENCODERS, Outcome, run_reward_task
from acci_train.controllable.grid.settings import Recipe
from acci_train.controllable.grid.worlds import World
from acci_train.hardware import raising_memory_errors, using_threads

RESULTS, REPORT, RECIPE, WEIGHTS = OUTPUTS = "results.json", "report.html", "recipe.yaml", "models.pt"


@raising_memory_errors()
@using_threads(1)  # The tensors are too small to gain from a second.
def run_experiment(
    world: World, names: list[str], recipe: Recipe, seed: int, out: Path, reward_task: bool, overwrite: bool
) -> tuple[dict[str, Measures], dict[str, Outcome]]:
    """The first of `names` heads results.json."""
    started = time.monotonic()
    with (
        staged(out, OUTPUTS, overwrite) as scratch,
        progress_bar("Training", len(names) + reward_task) as done,
    ):
        source, models = Models(world, recipe, seed), {}
        for name in names:
            models[name] = source[name]
            done(len(models))
        # A stream that no training draws from.
        fresh = world.draw_states(np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0]), SAMPLES)
        measures = {name: measure(model, world, fresh) for name, model in models.items()}
        outcomes = {}
        if reward_task:
            outcomes = run_reward_task({name: source[name] for name in ENCODERS}, recipe.reward_task, seed)

        results = {
            "world": world.name,
            "seed": seed,
            "model": names[0],
            **asdict(measures[names[0]]),
            "comparisons": {name: asdict(measures[name]) for name in names[1:]},
            "reward_task": {name: asdict(outcome) for name, outcome in outcomes.items()},
            "seconds": round(time.monotonic() - started, 1),
        }
        (scratch / RESULTS).write_text(json.dumps(results, indent=2) + "\n")
        write_settings(recipe, scratch / RECIPE)
        torch.save({name: model.state_dict() for name, model in models.items()}, scratch / WEIGHTS)
        page = render_report(world, seed, models, fresh, measures, outcomes)
        (scratch / REPORT).write_text(page, encoding="utf-8")
    return measures, outcomes
