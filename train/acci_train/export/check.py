"""Holds a bundle to the torch networks that it came from, over a whole episode."""

from collections import deque

import numpy as np
import torch

from acci_deploy import Policy
from acci_deploy.errors import UserError
from acci_train.episode import run_episode
from acci_train.recipes.settings import ObservationSettings
from acci_train.rigs import open_rig
from acci_train.sac.networks import Actor
from acci_train.sac.observation import observe
from acci_train.tasks import Task
from acci_train.vae.learner import VaeLearner
from acci_train.vae.slots import Slots

# As a share of each value's range. Pictures may also round the other way.
TOLERANCE = {"latent": 1e-3, "action": 1e-3, "reconstruction": 2 / 255}


@torch.no_grad()
def check_bundle(
    policy: Policy, task: Task, slots: Slots, vae: VaeLearner, settings: ObservationSettings, actor: Actor
) -> float:
    """Gives the return of the checked MuJoCo episode.

    The torch side scales and keeps history as training does, not through the exported wrappers.
    """
    steps, stacked = settings.history, vae.settings.stacked_frames
    frames: deque[torch.Tensor] = deque(maxlen=stacked)
    poses: deque[torch.Tensor] = deque(maxlen=steps)
    actions = deque([task.to_scaled(task.safe_action)] * steps, maxlen=steps)

    def act(frame: np.ndarray) -> np.ndarray:
        step = policy.step(frame, rig.encoders)
        frames.extend([torch.from_numpy(step.frame).permute(2, 0, 1) / 255] * (1 if frames else stacked))
        latent = slots.read(vae.encoder(torch.cat(list(frames))[None]).posterior)
        measured = torch.from_numpy(task.read_encoders(rig.qpos[None])).float()
        poses.extend([torch.cat([latent[0, slots.pose], measured[0]])] * (1 if poses else steps))
        histories = torch.stack(list(poses))[None], torch.tensor(np.array([actions])).float()
        action = actor(observe(*histories, settings))
        actions.append(task.to_scaled(step.action))
        picture = vae.decode(latent)[0].permute(1, 2, 0)
        differences = {
            "latent": ((step.latent - slots.centre) / slots.half_range - latent[0].numpy()) / 2,
            "action": (step.action - task.to_si(action[0].numpy())) / (task.action_high - task.action_low),
            "reconstruction": policy.reconstruct(step.latent) / 255 - picture.numpy(),
        }
        for name, difference in differences.items():
            if not (worst := np.abs(difference).max()) <= TOLERANCE[name]:
                raise UserError(
                    f"The exported {name} differs from torch's by {worst:.2%} of its range, so no bundle was "
                    "written. Try other versions of torch and onnxruntime, then `robot-acci export RUN`."
                )
        return step.action

    with open_rig(task, "mujoco", dict(task.settings.measured)) as rig:
        return run_episode(act, rig).total
