"""Learning from stored frames, as the thesis does: latents are worked out afresh for every update."""

import numpy as np
import torch
from torch import Tensor, nn

from acci_train.hardware import upload
from acci_train.recipes import Recipe
from acci_train.recipes.settings import VaeSettings
from acci_train.sac.agent import Agent
from acci_train.sac.buffer import Record, ReplayBuffer
from acci_train.sac.eyes import Eyes
from acci_train.sac.learner import Batch
from acci_train.sac.observation import observe
from acci_train.sim.scenes import STATE, Scenes
from acci_train.vae.differences import Pairs
from acci_train.vae.learner import Lesson
from acci_train.vision import Vision


class FilmingEyes(Eyes):
    """Read the true state, and store each frame as bytes. If slots are shared, its partner is stored too."""

    def __init__(self, vision: Vision, recipe: Recipe) -> None:
        self._vision, self._recipe = vision, recipe

    def look(self, scenes: Scenes, step: np.ndarray, rng: np.random.Generator) -> Record:
        frames = self._film(scenes, rng)
        record = {
            "frame": frames,
            "measured": upload(self._vision.task.read_encoders(scenes[STATE], rng), frames.device),
        }
        if self._recipe.vae.sharing != "none":
            differences = self._vision.differences
            cause = rng.choice(range(1, len(differences.causes)) or [0], len(step))
            partners, on_boundary = differences.apply(scenes, cause, rng)
            notes = {"changed": differences.changed_by[cause], "cause": cause, "on_boundary": on_boundary}
            record |= {name: upload(values, frames.device) for name, values in notes.items()}
            record["partner"] = self._film(partners, rng)
        return record

    def _film(self, scenes: Scenes, rng: np.random.Generator) -> Tensor:
        return self._vision.photograph(scenes, rng)[0].mul_(255).round_().byte()


class FrameEyes(FilmingEyes):
    """Read the stored frames through the encoder as it now is."""

    needs = ("frame", "measured", "last_action")

    def __init__(self, vision: Vision, recipe: Recipe) -> None:
        super().__init__(vision, recipe)
        self.history = recipe.observation.history * recipe.vae.stacked_frames

    def observe(self, histories: Record, encoder: nn.Module | None = None) -> Tensor:
        frames, slots, steps = histories["frame"], self._vision.slots, self._recipe.observation.history
        stacks = frames.reshape(len(frames) * steps, -1, *frames.shape[-2:]) / 255
        latents = slots.read((encoder or self._vision.vae.encoder)(stacks).posterior)[:, slots.pose]
        readings = torch.cat([latents.unflatten(0, (-1, steps)), histories["measured"][:, -steps:]], -1)
        return observe(readings, histories["last_action"][:, -steps:], self._recipe.observation)


def replayed_pairs(buffer: ReplayBuffer, places: np.ndarray, settings: VaeSettings) -> Pairs:
    """A batch for the VAE. Each frame of a stack has a difference of its own."""
    paired = settings.sharing != "none"
    stacks = buffer.histories(
        ("frame", "partner", "changed") if paired else ["frame"], places, settings.stacked_frames
    )
    if not paired:
        nothing = torch.zeros(0)
        return Pairs(stacks["frame"].flatten(1, 2) / 255, nothing, nothing, nothing)
    frames = torch.cat([stacks["frame"], stacks["partner"]]).flatten(1, 2) / 255
    return Pairs(
        frames, stacks["changed"].any(1), buffer.read("cause", places), buffer.read("on_boundary", places)
    )


def learn_jointly(
    agent: Agent, eyes: FrameEyes, vision: Vision, rng: np.random.Generator
) -> tuple[dict[str, float], list[Lesson]]:
    """Lines 13 to 17 of Algorithm 3: each batch updates the policy, then the VAE."""
    if not agent.ready:
        return {}, []
    sac, buffer, settings = agent.sac, agent.buffer, agent.sac.settings
    terms: dict[str, Tensor] = {}
    lessons, shape = [], (settings.updates, settings.batch_size)
    drawn = buffer.sample(shape[0] * shape[1], settings.lookahead, settings.discount, rng)
    for number, (now, later, reward, discount) in enumerate(zip(*(field.reshape(shape) for field in drawn))):
        seen, seen_later = (buffer.histories(eyes.needs, places, eyes.history) for places in (now, later))
        with torch.set_grad_enabled(settings.trains_encoder):
            state = eyes.observe(seen).flatten(1)
        with torch.no_grad():
            later_state = later_belief = eyes.observe(seen_later).flatten(1)
            if settings.trains_encoder:
                later_state = eyes.observe(seen_later, sac.target_encoder).flatten(1)
        belief = state.detach()
        if settings.critics_see_state:
            state, later_state = buffer.read("state", now), buffer.read("state", later)
        batch = Batch(belief, later_belief, state, later_state, buffer.read("action", now), reward, discount)
        terms |= sac.update(batch, number, rng)
        lessons.append(
            vision.vae.update(replayed_pairs(buffer, now, vision.vae.settings), vision.capacity, rng)
        )
    return {name: value.item() for name, value in terms.items()}, lessons
