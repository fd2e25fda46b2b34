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
    task, slots, settings = trainer.task, trainer.slots, trainer.recipe.observation
    # The task is shared, since one with Python rewards cannot be copied.
    vae = copy.deepcopy(trainer.vision.vae, {id(task): task}).cpu()
    actor = copy.deepcopy(trainer.agent.sac.actor).cpu()
    vae.encoder.use_bfloat16 = False
    encoder = EncoderGraph(vae, slots).eval()
    described = describe(trainer, encoder, trainer.recipe.schedule.held_out_scenes)
    inputs = {
        name: torch.zeros(shape, dtype=torch.uint8 if name.startswith("frame") else torch.float32)
        for name, shape in (described.input_shapes | {"latent": [1, len(slots)]}).items()
    }
    graphs = {
        "encoder": (encoder, ["frames" if encoder.stacked else "frame"], ["latent", "misfit"]),
        "actor": (ActorGraph(settings, actor, task, slots), ["latents", "actions", "encoders"], ["action"]),
        "decoder": (DecoderGraph(vae, slots), ["latent"], ["frame"]),
    }
    with staged(folder.parent, [folder.name], overwrite) as scratch:
        draft = scratch / folder.name
        task.save(draft / TASK_FOLDER)
        for network, (graph, takes, gives) in graphs.items():
            write_onnx(graph, {name: inputs.get(name) for name in takes}, gives, draft / f"{network}.onnx")
        seal(draft, described)
        return check_bundle(Policy.load(draft), task, slots, vae, settings, actor)
