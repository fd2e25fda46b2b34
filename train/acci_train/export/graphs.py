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
from acci_train.vae.learner import VaeLearner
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
    def __init__(self, vae: VaeLearner, slots: Slots) -> None:
        super().__init__()
        self.vae, self._read, self.slots = vae, slots.read, Units(slots.centre, slots.half_range)
        self.stacked = vae.settings.stacked_frames if vae.settings.stacked_frames > 1 else None

    def forward(self, frame: Tensor) -> tuple[Tensor, Tensor]:
        """From bytes (n, height, width, 3), or (n, stacked, height, width, 3)."""
        frames = frame.float().movedim(-1, -3).flatten(1, -3) / 255
        encoder, decoder = self.vae.encoder, self.vae.decoder
        posterior, found = encoder(frames)
        if isinstance(encoder, Encoder) and isinstance(decoder, Decoder):
            misfit = encoder.finder.spread(found.log_heat, decoder.ends(posterior.mean).flatten(1, 2))
        else:
            misfit = 255 * (self.vae.decode(posterior.mean) - frames[:, -3:]).square().mean((1, 2, 3)).sqrt()
        return self.slots.real(self._read(posterior)), misfit


class ActorGraph(nn.Module):
    def __init__(self, settings: ObservationSettings, actor: Actor, task: Task, slots: Slots) -> None:
        super().__init__()
        self._settings, self.actor, self._pose = settings, actor, slots.pose
        self.slots = Units(slots.centre, slots.half_range)
        self.actions = Units(
            (task.action_low + task.action_high) / 2, (task.action_high - task.action_low) / 2
        )
        self._joints = [task.joint(name) for name in task.encoders]

    def forward(
        self, latents: Tensor, actions: Tensor | None = None, encoders: Tensor | None = None
    ) -> Tensor:
        readings = [self.slots.scaled(latents)[..., self._pose]]
        for joint, position in zip(self._joints, [] if encoders is None else encoders.split(1, -1)):
            low, high = joint.travel
            along = (2 * position - low - high) / (high - low)
            readings += [position.cos(), position.sin()] if joint.wraps else [along]
        past = None if actions is None else self.actions.scaled(actions)
        observation = observe(torch.cat(readings, -1), past, self._settings)
        return self.actions.real(self.actor(observation))


class DecoderGraph(nn.Module):
    def __init__(self, vae: VaeLearner, slots: Slots) -> None:
        super().__init__()
        self.vae, self.slots = vae, Units(slots.centre, slots.half_range)

    def forward(self, latent: Tensor) -> Tensor:
        frame = self.vae.decode(self.slots.scaled(latent)).permute(0, 2, 3, 1)
        return (255 * frame).round().to(torch.uint8)


def write_onnx(graph: nn.Module, inputs: dict[str, Tensor | None], outputs: list[str], path: Path) -> None:
    """`inputs` are the graph's arguments, with None for one that it does without."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It lists the optional packages that it misses.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        warnings.filterwarnings("ignore", "The tensor attributes")  # nn.LSTM lists its own weights anew.
        program = torch.onnx.export(
            graph.eval(),
            tuple(inputs.values()),
            input_names=[name for name, example in inputs.items() if example is not None],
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
