"""The paper's measures, on fresh states. Only these ever look at where the objects really are."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from acci_train.controllable.grid.networks import Model
from acci_train.controllable.grid.worlds import World

SAMPLES, NEIGHBOURS = 1000, 10


@dataclass(frozen=True)
class Measures:
    correlation: list[list[float]]
    """Of each latent of the first half, with the agent's x and then its y."""
    score: float
    neighbour_distance: list[float] | None
    """Eq. 12 in pixels, for 1 to 10 neighbours. None in a world without obstacles."""
    concentration: list[list[float]]
    policies: list[list[float]] | None
    """Each latent's mean probability of left, right, up and down."""
    reconstruction_error: float
    """Squared, and summed over a picture."""
    agent_iou: float
    """Of what the first half draws with the agent."""
    obstacle_iou: float | None
    """Of what the last half draws with the obstacles."""


@torch.no_grad()
def measure(model: Model, world: World, states: np.ndarray) -> Measures:
    pictures = world.render(states)
    encoded = [half.encode(pictures) for half in model.halves]
    drawn = [half(pictures)[0] for half in model.halves]
    first, last = (encoded[index][0].double().numpy() for index in (0, -1))
    correlation = _standardize(states[:, 0]).T @ _standardize(first) / len(states)
    return Measures(
        correlation.tolist(),
        score(correlation),
        neighbour_distance(last, states[:, 1:]).tolist() if world.obstacles else None,
        concentration(last).tolist(),
        model.policies(encoded[0][1]).mean(0).tolist() if model.policies else None,
        float((pictures - sum(drawn)).square().sum((1, 2)).mean()),
        _iou(drawn[0], world.render(states, slice(1))),
        _iou(drawn[-1], world.render(states, slice(1, None))) if world.obstacles else None,
    )


def score(correlation: np.ndarray) -> float:
    """The mean of each latent's larger |r|, if half of them favour each axis. If not, half are made to."""
    with_x, with_y = np.abs(correlation)
    on_y, on_x = np.split(np.argsort(with_x - with_y), 2)
    return float(np.r_[with_x[on_x], with_y[on_y]].mean())


def neighbour_distance(latents: np.ndarray, obstacles: np.ndarray) -> np.ndarray:
    """Eq. 12 for each J: how far the obstacles (n, obstacles, 2) lie from theirs in a sample's neighbours."""
    points = torch.from_numpy(latents)
    apart = torch.cdist(points, points).fill_diagonal_(torch.inf)
    nearest = apart.topk(NEIGHBOURS, largest=False).indices.numpy()
    distance = np.linalg.norm(obstacles[nearest] - obstacles[:, None], axis=-1).mean((0, 2))
    return distance.cumsum() / np.arange(1, NEIGHBOURS + 1)


def concentration(latents: np.ndarray) -> np.ndarray:
    """The inverse covariance, absolute and scaled to a unit diagonal: the sizes of partial correlations."""
    standard = _standardize(latents)
    precision = np.linalg.inv(standard.T @ standard / len(latents) + 1e-6 * np.eye(latents.shape[1]))
    scale = np.sqrt(precision.diagonal())
    return np.abs(precision) / np.outer(scale, scale)


def _standardize(values: np.ndarray) -> np.ndarray:
    """A dead latent becomes zeros, so it correlates with nothing."""
    return (values - values.mean(0)) / (values.std(0) + 1e-12)


def _iou(drawn: Tensor, truth: Tensor) -> float:
    found, real = drawn > 0.5, truth > 0.5
    return float((found & real).sum() / (found | real).sum())
