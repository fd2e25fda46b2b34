"""A trainer's manifest, with reference statistics from frames that it never trained on."""

import numpy as np
import torch

from acci_deploy import manifest
from acci_train.export.graphs import EncoderGraph
from acci_train.sim.scenes import STATE
from acci_train.trainer import Trainer
from acci_train.vae.learner import TRUSTED_ERROR

REFERENCE_BATCHES, BATCH_SIZE = 16, 128


def describe(trainer: Trainer, encoder: EncoderGraph) -> manifest.Manifest:
    task, collection = trainer.task, trainer.recipe.collection
    factors = []
    for name, factor in task.factors.items():
        low, high = (bound.round(6).tolist() for bound in trainer.randomization.bounds(name))
        factors.append(
            manifest.Factor(name=name, unit=factor.unit, nominal=list(factor.nominal), low=low, high=high)
        )
    return manifest.Manifest(
        format_version=manifest.FORMAT_VERSION,
        task=task.settings.name,
        control_rate_hz=task.settings.control_rate_hz,
        camera=task.camera,
        history=manifest.History(frames=collection.history, actions=collection.history),
        actions=task.actions,
        joints=trainer.slots.joints,
        slots=trainer.slots.described,
        factors=factors,
        reference=_measure(trainer, encoder),
        files={},
    )


@torch.no_grad()
def _measure(trainer: Trainer, encoder: EncoderGraph) -> manifest.Reference:
    rng, batches = trainer.spare_rng(), []
    for _ in range(REFERENCE_BATCHES):
        frames, truth = trainer.fresh_frames(BATCH_SIZE, rng)
        latent, misfit = encoder((255 * frames.cpu()).round().byte().permute(0, 2, 3, 1))
        batches.append((latent, latent - encoder.slots.real(truth.cpu()), misfit))
    latents, errors, misfits = (torch.cat(column).double().numpy() for column in zip(*batches))
    state = trainer.slots.of[STATE]
    # The trained range holds frames that hide the robot, and their misfit is that of any foreign scene.
    worst = np.abs(errors / trainer.slots.half_range)[:, state].max(1)
    misfits = misfits[worst <= max(TRUSTED_ERROR, np.median(worst))]
    return manifest.Reference(
        latent_mean=latents.mean(0).round(6).tolist(),
        latent_std=latents.std(0).round(6).tolist(),
        slot_error=np.median(np.abs(errors), 0).round(6).tolist(),
        misfit_median=np.median(misfits).round(3),
        misfit_limit=np.quantile(misfits, 0.99).round(3),
    )
