"""The three networks as a robot gets them: bytes and real units in, real units and bytes out."""

import logging
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from acci_train.recipes.settings import ObservationSettings
from acci_train.sac.networks import Actor
from acci_train.sac.observation import observe
from acci_train.tasks import Task
from acci_train.vae.decoder import Decoder
from acci_train.vae.encoder import Encoder
from acci_train.vae.slots import Slots

OPSET = 18


class Units(nn.Module):
    """Between real units and the scaled values that the networks use."""

    centre: Tensor
    half_range: Tensor

    def __init__(self, centre: np.ndarray, half_range: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("centre", torch.tensor(centre, dtype=torch.float32))
        self.register_buffer("half_range", torch.tensor(half_range, dtype=torch.float32))

    def real(self, scaled: Tensor) -> Tensor:
        return self.centre + self.half_range * scaled

    def scaled(self, real: Tensor) -> Tensor:
        return (real - self.centre) / self.half_range


class EncoderGraph(nn.Module):
    def __init__(self, encoder: Encoder, decoder: Decoder, slots: Slots) -> None:
        super().__init__()
        self.encoder, self.decoder, self.slots = encoder, decoder, Units(slots.centre, slots.half_range)

    def forward(self, frame: Tensor) -> tuple[Tensor, Tensor]:
        (mean, _), log_heat, *_ = self.encoder(frame.float().permute(0, 3, 1, 2) / 255)
        misfit = self.encoder.finder.spread(log_heat, self.decoder.ends(mean).flatten(1, 2))
        return self.slots.real(mean), misfit


class ActorGraph(nn.Module):
    def __init__(self, settings: ObservationSettings, actor: Actor, task: Task, slots: Slots) -> None:
        super().__init__()
        self._settings, self.actor, self._pose = settings, actor, slots.pose
        self.slots = Units(slots.centre, slots.half_range)
        self.actions = Units(
            (task.action_low + task.action_high) / 2, (task.action_high - task.action_low) / 2
        )
        self._joints = [task.joint(name) for name in task.encoders]

    def forward(self, latents: Tensor, actions: Tensor, encoders: Tensor | None = None) -> Tensor:
        readings = [self.slots.scaled(latents)[..., self._pose]]
        for joint, position in zip(self._joints, [] if encoders is None else encoders.split(1, -1)):
            low, high = joint.travel
            along = (2 * position - low - high) / (high - low)
            readings += [position.cos(), position.sin()] if joint.wraps else [along]
        observation = observe(torch.cat(readings, -1), self.actions.scaled(actions), self._settings)
        return self.actions.real(self.actor(observation))


class DecoderGraph(nn.Module):
    def __init__(self, decoder: Decoder, slots: Slots) -> None:
        super().__init__()
        self.decoder, self.slots = decoder, Units(slots.centre, slots.half_range)

    def forward(self, latent: Tensor) -> Tensor:
        frame = self.decoder(self.slots.scaled(latent)).clamp(0, 1).permute(0, 2, 3, 1)
        return (255 * frame).round().to(torch.uint8)


def write_onnx(graph: nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It lists the optional packages that it misses.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        warnings.filterwarnings("ignore", "The tensor attributes")  # nn.LSTM lists its own weights anew.
        program = torch.onnx.export(
            graph.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    # Stack traces would put this machine's paths in the bundle.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.save(path, external_data=False)
