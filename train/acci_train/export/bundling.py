"""Writes a bundle folder, whole or not at all."""

import copy
import logging
from pathlib import Path
from statistics import fmean

import torch

from acci_deploy import Policy
from acci_deploy.bundle import TASK_FOLDER, seal
from acci_deploy.manifest import Performance
from acci_deploy.staging import staged_path
from acci_train.evaluation.running import drive
from acci_train.export.check import check_bundle
from acci_train.export.description import describe
from acci_train.export.graphs import ActorGraph, DecoderGraph, EncoderGraph, write_onnx
from acci_train.rigs import open_rig
from acci_train.tasks import Task
from acci_train.trainer import Trainer

EPISODES = 5

_log = logging.getLogger(__name__)


def export_bundle(trainer: Trainer, folder: Path, overwrite: bool = False) -> float:
    """Gives its mean return in MuJoCo, and warns if that does not solve the task."""
    task, slots, settings = trainer.task, trainer.slots, trainer.recipe.observation
    # The task is shared, since one with Python rewards cannot be copied.
    vae = copy.deepcopy(trainer.vision.vae, {id(task): task}).cpu()
    actor = copy.deepcopy(trainer.agent.sac.actor).cpu()
    vae.encoder.use_bfloat16 = False
    encoder = EncoderGraph(vae, slots).eval()
    described = describe(trainer, encoder)
    inputs = {
        name: torch.zeros(shape, dtype=torch.uint8 if name.startswith("frame") else torch.float32)
        for name, shape in (described.input_shapes | {"latent": [1, len(slots)]}).items()
    }
    graphs = {
        "encoder": (encoder, ["frames" if encoder.stacked else "frame"], ["latent", "misfit"]),
        "actor": (ActorGraph(settings, actor, task, slots), ["latents", "actions", "encoders"], ["action"]),
        "decoder": (DecoderGraph(vae, slots), ["latent"], ["frame"]),
    }
    with staged_path(folder, overwrite) as draft:
        task.files.save(draft / TASK_FOLDER)
        for network, (graph, takes, gives) in graphs.items():
            write_onnx(graph, {name: inputs.get(name) for name in takes}, gives, draft / f"{network}.onnx")
        seal(draft, described)
        policy = Policy.load(draft)
        performance = _measure(policy, task, check_bundle(policy, task, slots, vae, settings, actor))
        described = described.model_copy(update={"performance": performance})
        seal(draft, described)
    if described.warning:
        _log.warning(described.warning)
    return performance.mean_return


def _measure(policy: Policy, task: Task, checked_return: float) -> Performance:
    """Over the episode on which the bundle was checked, and others that start elsewhere."""
    returns = [checked_return]
    for seed in range(1, EPISODES):
        with open_rig(task, "mujoco", dict(task.settings.measured), seed=seed) as rig:
            returns.append(drive(policy, rig).total)
    solved = task.settings.solved_return
    return Performance(mean_return=round(fmean(returns), 3), episodes=EPISODES, solved_return=solved)
