"""Scenes that training never saw, as the exported encoder and the gauges read them.

Each scene is one pose, read once. An encoder's error depends on the scene and the pose far more than on the
sensor's noise, so a robot that stands still gains nothing from averaging, and the thresholds assume none.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from acci_deploy.readings import gauges
from acci_train.export.graphs import EncoderGraph
from acci_train.sim.scenes import Scenes, join
from acci_train.trainer import Trainer

BATCH_SIZE = 128
# The blur gauge is fitted on its own draws, since a task may train on no blur at all.
_MOST_BLUR_PX, _BLUR_BATCHES = 1.6, 2


@dataclass(frozen=True)
class HeldOut:
    """Arrays have a row a scene."""

    scenes: Scenes
    latent: np.ndarray
    truth: np.ndarray
    """What a perfect encoder would give. Slots that are anchored to nothing have their own reading."""
    misfit: np.ndarray
    gauges: np.ndarray
    blur_trials: np.ndarray
    """(trials, 2): a blur in pixels, and what the gauge made of it."""


@torch.no_grad()
def read_held_out(trainer: Trainer, encoder: EncoderGraph, count: int) -> HeldOut:
    rng, stacked = trainer.spare_rng(), encoder.stacked

    def film(layers: Tensor, scenes: Scenes) -> tuple[Tensor, dict[str, Tensor], np.ndarray]:
        """Two exposures that differ in their noise. Gives the first, its colours, and the gauges."""
        (first, lit), (second, _) = (trainer.vision.painter(layers, scenes, rng) for _ in range(2))
        first, second = (
            (255 * f.cpu()).round().byte().permute(0, 2, 3, 1).contiguous() for f in (first, second)
        )
        return first, lit, np.array([gauges.measure(*pair) for pair in zip(first.numpy(), second.numpy())])

    batches, trials, scenes = [], [], None
    for index in range(max(1, count // BATCH_SIZE)):
        batch = trainer.randomization.draw_scenes(rng, trainer.task.draw_anywhere(rng, BATCH_SIZE))
        scenes = batch if scenes is None else join(scenes, batch)
        layers = trainer.vision.renderer(batch)[0]
        frames, lit, measured = film(layers, batch)
        latent, misfit = encoder(frames[:, None].repeat(1, stacked, 1, 1, 1) if stacked else frames)
        truth = encoder.slots.real(trainer.slots.truth(batch, lit).cpu()) if trainer.slots.joints else latent
        batches.append([measured, *(values.double().numpy() for values in (latent, truth, misfit))])
        if index < _BLUR_BATCHES:
            blur = rng.uniform(0, _MOST_BLUR_PX, (BATCH_SIZE, 1))
            softness = film(layers, batch | {"sensor.blur": blur})[2][:, gauges.GAUGES.index(gauges.BLUR)]
            trials.append(np.column_stack([blur, softness]))
    assert scenes is not None
    measured, latents, truths, misfits = (np.concatenate(column) for column in zip(*batches))
    return HeldOut(scenes, latents, truths, misfits, measured, np.concatenate(trials))
