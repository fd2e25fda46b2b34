"""A trainer's manifest, with reference statistics from frames that it never trained on."""

import numpy as np

from acci_deploy import manifest
from acci_deploy.readings.doubt import doubt_of
from acci_train.export.graphs import EncoderGraph
from acci_train.export.held_out import HeldOut, read_held_out
from acci_train.export.thresholds import FACTOR_FALSE_ALARMS, scene_limits, set_meters
from acci_train.sim.scenes import STATE
from acci_train.trainer import Trainer
from acci_train.vae.anchors import TRUSTED_ERROR


def describe(trainer: Trainer, encoder: EncoderGraph) -> manifest.Manifest:
    task, observation = trainer.task, trainer.recipe.observation
    held_out, factors = read_held_out(trainer, encoder, trainer.recipe.schedule.held_out_scenes), []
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
        history=manifest.History(
            frames=observation.history,
            actions=observation.history * observation.actions,
            stacked=encoder.stacked,
        ),
        actions=task.actions,
        encoders=task.encoders,
        joints=trainer.slots.joints,
        slots=trainer.slots.described,
        factors=factors,
        reference=_reference(trainer, held_out, factors),
        files={},
    )


def _reference(trainer: Trainer, held_out: HeldOut, factors: list[manifest.Factor]) -> manifest.Reference:
    slots, latents = trainer.slots, held_out.latent
    errors = np.abs(latents - held_out.truth)
    well_read = np.ones(len(latents), bool)
    if slots.joints:
        worst = (errors / slots.half_range)[:, slots.of[STATE]].max(1)
        well_read = worst <= max(TRUSTED_ERROR, np.median(worst))
    scene = scene_limits(held_out, slots.described, well_read)
    familiar = doubt_of(held_out.misfit, latents, scene.misfit_median, scene.trust_slot) <= scene.doubt_limit
    possible = {name: factor.possible for name, factor in trainer.task.factors.items()}
    by_name = {factor.name: factor for factor in factors}
    return manifest.Reference(
        scenes=len(latents),
        latent_mean=latents.mean(0).round(6).tolist(),
        latent_std=latents.std(0).round(6).tolist(),
        slot_error=np.median(errors, 0).round(6).tolist(),
        scene=scene,
        meters=set_meters(held_out, slots.described, by_name, possible, familiar),
        false_alarm_rate=FACTOR_FALSE_ALARMS,
    )
