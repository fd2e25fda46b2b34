"""The one path from a camera frame to an action, shared by evaluation, replay and the node."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from acci_calibration.camera import CameraModel
from acci_calibration.files import read_camera
from acci_calibration.mapping import FrameMap, TrainingCamera
from acci_deploy.bundle import Bundle
from acci_deploy.errors import UserError
from acci_deploy.providers import open_session

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    """What the policy made of one frame."""

    action: np.ndarray
    """In SI units at the joint, in the order of `manifest.actions`."""
    latent: np.ndarray
    """In the order and units of `manifest.slots`."""
    frame: np.ndarray
    """The frame as the encoder saw it: uint8 RGB at the training size."""
    misfit: float
    """Pixels between where the robot's parts were found and where the latent puts them."""


class Policy:
    """A bundle's networks and their history. Call `step` at the manifest's control rate."""

    def __init__(
        self, bundle: Bundle, provider: str = "cpu", camera: CameraModel | Path | str | None = None
    ) -> None:
        self.bundle = bundle
        self.manifest = bundle.manifest
        self._provider = provider
        self._encoder = open_session(bundle.folder / "encoder.onnx", provider)
        self._actor = open_session(bundle.folder / "actor.onnx", provider)
        inputs = {node.name: node.shape for node in (*self._encoder.get_inputs(), *self._actor.get_inputs())}
        if inputs != self.manifest.input_shapes:
            raise UserError(
                f"The manifest in {bundle.folder} does not describe its networks, which take {inputs}."
            )
        trained = self.manifest.camera
        self._training_camera = TrainingCamera(trained.width, trained.height, trained.fovy_deg)
        self._camera: CameraModel | None = None
        self._frame_map: FrameMap | None = None
        self.use_camera(read_camera(camera) if isinstance(camera, Path | str) else camera)
        self.reset()

    @classmethod
    def load(
        cls, folder: Path | str, provider: str = "cpu", camera: CameraModel | Path | str | None = None
    ) -> "Policy":
        """`camera` is the calibration of the frames to come, or a file that holds it."""
        return cls(Bundle.open(folder), provider, camera)

    @property
    def camera(self) -> CameraModel | None:
        return self._camera

    @property
    def missing_view(self) -> float:
        """The share of the training camera's view, from 0 to 1, that the lens does not see."""
        return self._frame_map.missing if self._frame_map else 0.0

    def use_camera(self, camera: CameraModel | None) -> None:
        """Map frames through this calibration, or crop them if it is None. Repeating a call costs nothing."""
        if camera == self._camera:
            return
        self._frame_map = None if camera is None else FrameMap(self._training_camera, camera.size, camera)
        self._camera = camera
        if self.missing_view:
            _log.warning(
                f"The lens is too narrow for the {self._training_camera.fovy_deg:g}° view that the policy "
                f"was trained on: {100 * self.missing_view:.3g}% of that view is missing, and is padded with "
                "black. Use a wider lens, or train with this one's field of view."
            )

    def reset(self) -> None:
        """Forget the history: the next frame is taken to show a robot at rest."""
        self._latents: np.ndarray | None = None
        self._actions = np.tile(self.manifest.safe_action, (1, self.manifest.history.actions, 1)).astype("f4")

    def step(self, rgb: np.ndarray) -> Step:
        """Act on a uint8 RGB frame (height, width, 3) of any size."""
        frame = self._to_training_camera(rgb)
        latent, misfit = self._encoder.run(None, {"frame": frame[None]})
        if self._latents is None:
            self._latents = np.repeat(latent[:, None], self.manifest.history.frames, axis=1)
        self._latents = _append(self._latents, latent)
        (action,) = self._actor.run(None, {"latents": self._latents, "actions": self._actions})
        self._actions = _append(self._actions, action)
        return Step(action[0].astype(float), latent[0], frame, float(misfit[0]))

    def set_past_actions(self, actions: ArrayLike) -> None:
        """Say what the motor really got on the last steps, oldest first, where it was not their action."""
        applied = np.atleast_2d(np.asarray(actions))
        self._actions[0, -len(applied) :] = applied

    def reconstruct(self, latent: np.ndarray) -> np.ndarray:
        """The uint8 RGB picture that a latent describes."""
        return self._decoder.run(None, {"latent": np.asarray(latent, np.float32)[None]})[0][0]

    @cached_property
    def _decoder(self) -> Any:
        return open_session(self.bundle.folder / "decoder.onnx", self._provider)

    def _to_training_camera(self, rgb: np.ndarray) -> np.ndarray:
        rgb = np.asarray(rgb)
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
            raise UserError(f"A frame must be uint8 RGB (height, width, 3), not {rgb.dtype} {rgb.shape}.")
        size = rgb.shape[1], rgb.shape[0]
        if self._frame_map is None or self._frame_map.frame_size != size:
            self._frame_map = FrameMap(self._training_camera, size, self._camera)
        return self._frame_map(rgb)


def _append(history: np.ndarray, newest: np.ndarray) -> np.ndarray:
    """Drop the oldest entry of a (1, steps, size) history and add `newest` (1, size)."""
    return np.concatenate([history[:, 1:], newest[:, None]], axis=1)
