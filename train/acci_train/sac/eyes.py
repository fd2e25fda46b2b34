"""How a fleet's robots perceive: what is stored of each step, and the observation made from it."""

import copy

import numpy as np
import torch
from torch import Tensor

from acci_train.hardware import upload
from acci_train.recipes import Recipe
from acci_train.sac.buffer import Record
from acci_train.sac.misreadings import Misreadings
from acci_train.sac.observation import observe
from acci_train.sim.scenes import STATE, Scenes, take
from acci_train.vision import Vision


class Eyes:
    """These read the true state, which the fleet records anyway."""

    history = 1
    """How many steps `observe` takes."""
    needs: tuple[str, ...] = ("state",)
    """Which columns it takes."""

    def look(self, scenes: Scenes, step: np.ndarray, rng: np.random.Generator) -> Record:
        """The columns to store, of robots that are `step` steps into their episodes."""
        return {}

    def observe(self, histories: Record) -> Tensor:
        return histories["state"]

    def refresh(self) -> None:
        """Take up what the encoder has learned."""


class LatentEyes(Eyes):
    """Stores what the encoder read, which suits slots that keep their meaning: anchored or frozen ones."""

    needs = ("reading", "last_action")

    def __init__(self, vision: Vision, recipe: Recipe, misreadings: Misreadings | None = None) -> None:
        self._vision, self._misreadings = vision, misreadings
        self._seeing = np.s_[
            : recipe.collection.test_robots + recipe.collection.robots if misreadings else None
        ]
        self.history, self._settings = recipe.observation.history, recipe.observation
        # The robots look through a copy, so that the VAE can learn on another core while they do.
        self._encoder = copy.deepcopy(vision.vae.encoder).requires_grad_(False)

    def refresh(self) -> None:
        self._encoder.load_state_dict(self._vision.vae.encoder.state_dict())

    def look(self, scenes: Scenes, step: np.ndarray, rng: np.random.Generator) -> Record:
        frames, _ = self._vision.photograph(take(scenes, self._seeing), rng)
        reading = self._vision.slots.read(self._encoder(frames).posterior)[:, self._vision.slots.pose]
        if self._misreadings:
            lent = self._misreadings.lend(reading.cpu().numpy(), scenes, step, rng)
            reading = torch.cat([reading, upload(lent, reading.device)])
        measured = self._vision.task.read_encoders(scenes[STATE], rng)
        return {"reading": torch.cat([reading, upload(measured, reading.device)], 1)}

    def observe(self, histories: Record) -> Tensor:
        return observe(histories["reading"], histories["last_action"], self._settings)
