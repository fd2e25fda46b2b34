"""The report of a run: the paper's tables and figures, for each model."""

from pathlib import Path

import cv2
import numpy as np
import torch

from acci_deploy.recordings.writer import encode_jpeg
from acci_deploy.replay.report.charts import Chart, line_chart
from acci_deploy.replay.report.page import jpeg_url, render_page
from acci_train.controllable.grid.learning import MODELS
from acci_train.controllable.grid.measures import NEIGHBOURS, Measures
from acci_train.controllable.grid.networks import Model
from acci_train.controllable.grid.reward_task import CURVE_POINTS, Outcome
from acci_train.controllable.grid.worlds import ACTIONS, World

EXAMPLES, ZOOM = 6, 4
_CURVES = {"steps": "Steps an episode", "collisions": "Collisions an episode", "loss": "Squared error of Q"}


def render_report(
    world: World,
    seed: int,
    models: dict[str, Model],
    states: np.ndarray,
    measures: dict[str, Measures],
    outcomes: dict[str, Outcome],
) -> str:
    distances = {name: np.array(m.neighbour_distance) for name, m in measures.items() if m.neighbour_distance}
    counts = np.arange(1, NEIGHBOURS + 1)
    title = "Distance between obstacles in neighbouring latents, by number of neighbours"
    return render_page(
        Path(__file__).with_name("report.html"),
        world=world.name,
        seed=seed,
        samples=len(states),
        actions=ACTIONS,
        descriptions=MODELS,
        measures=measures,
        drawings={name: _drawings(model, world.render(states[:EXAMPLES])) for name, model in models.items()},
        distances=distances and line_chart(title, "px", counts, distances, NEIGHBOURS, x_unit=""),
        trials={name: _summarize(outcome) for name, outcome in outcomes.items()},
        curves=[_curve(key, outcomes) for key in _CURVES if outcomes],
    )


@torch.no_grad()
def _drawings(model: Model, pictures: torch.Tensor) -> dict[str, str]:
    names = ("Controllable", "Uncontrollable") if len(model.halves) == 2 else ("Reconstruction",)
    rows = {"Input": pictures} | {name: half(pictures)[0] for name, half in zip(names, model.halves)}
    return {name: _strip(row.numpy()) for name, row in rows.items()}


def _strip(pictures: np.ndarray) -> str:
    framed = np.pad(pictures.clip(0, 1), ((0, 0), (0, 0), (0, 2)), constant_values=0.5)
    grey = (255 * np.hstack(list(framed))[:, :-2]).astype(np.uint8).repeat(ZOOM, 0).repeat(ZOOM, 1)
    return jpeg_url(encode_jpeg(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), 90))


def _summarize(outcome: Outcome) -> list[str]:
    spreads = [
        f"{np.mean(values):.2f} ± {np.std(values):.2f}" for values in (outcome.steps, outcome.collisions)
    ]
    return [str(len(outcome.steps)), f"{np.median(outcome.steps):.1f}", *spreads]


def _curve(key: str, outcomes: dict[str, Outcome]) -> Chart:
    trials = {name: np.array(outcome.curves[key]) for name, outcome in outcomes.items()}
    means = {name: values.mean(0) for name, values in trials.items()}
    bands = {name: (values.min(0), values.max(0)) for name, values in trials.items()}
    percent = (np.arange(CURVE_POINTS) + 0.5) * 100 / CURVE_POINTS
    return line_chart(_CURVES[key], "", percent, means, 100, x_unit="%", bands=bands)
