"""Writes a bundle folder, whole or not at all."""

import copy
from pathlib import Path

import torch

from acci_deploy import Policy
from acci_deploy.bundle import TASK_FOLDER, seal
from acci_deploy.staging import staged
from acci_train.export.check import check_bundle
from acci_train.export.description import describe
from acci_train.export.graphs import ActorGraph, DecoderGraph, EncoderGraph, write_onnx
from acci_train.trainer import Trainer


def export_bundle(trainer: Trainer, folder: Path, overwrite: bool = False) -> float:
    """Gives the return of the MuJoCo episode on which the bundle was checked."""
    task, slots, history = trainer.task, trainer.slots, trainer.recipe.observation.history
    vae, actor = copy.deepcopy((trainer.vision.vae, trainer.agent.sac.actor))
    encoder, decoder, actor = vae.encoder.cpu(), vae.decoder.cpu(), actor.cpu()
    settings = trainer.recipe.observation
    encoder.use_bfloat16 = False
    encoder_graph = EncoderGraph(encoder, decoder, slots)
    frame = {"frame": torch.zeros(1, task.camera.height, task.camera.width, 3, dtype=torch.uint8)}
    histories = {
        "latents": torch.zeros(1, history, len(slots)),
        "actions": torch.zeros(1, history, len(task.actions)),
    }
    if task.encoders:
        histories["encoders"] = torch.zeros(1, history, len(task.encoders))
    latent = {"latent": torch.zeros(1, len(slots))}

    with staged(folder.parent, [folder.name], overwrite) as scratch:
        draft = scratch / folder.name
        task.save(draft / TASK_FOLDER)
        write_onnx(encoder_graph, frame, ["latent", "misfit"], draft / "encoder.onnx")
        write_onnx(ActorGraph(settings, actor, task, slots), histories, ["action"], draft / "actor.onnx")
        write_onnx(DecoderGraph(decoder, slots), latent, ["frame"], draft / "decoder.onnx")
        seal(draft, describe(trainer, encoder_graph, trainer.recipe.schedule.held_out_scenes))
        return check_bundle(Policy.load(draft), task, slots, encoder, settings, actor, decoder)
