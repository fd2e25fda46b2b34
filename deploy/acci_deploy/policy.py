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
from acci_deploy.providers import fastest_provider, open_session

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
    misfit: float | None
    """Pixels between where the robot's parts were found and where the latent puts them, if it says."""


class Policy:
    """A bundle's networks and their history. Call `step` at the manifest's control rate."""

    def __init__(
        self, bundle: Bundle, provider: str = "auto", camera: CameraModel | Path | str | None = None
    ) -> None:
        self.bundle = bundle
        self.manifest = bundle.manifest
        if provider.lower() == "auto":
            provider = fastest_provider(bundle.folder / "encoder.onnx")
        self.provider = provider
        self._encoder = open_session(bundle.folder / "encoder.onnx", provider)
        self._actor = open_session(bundle.folder / "actor.onnx", provider)
        self._actor_inputs = [node.name for node in self._actor.get_inputs()]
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
        cls, folder: Path | str, provider: str = "auto", camera: CameraModel | Path | str | None = None
    ) -> "Policy":
        """`camera` is the calibration of the frames to come, or a file that holds it."""
        bundle = Bundle.open(folder)
        if bundle.manifest.warning:
            _log.warning(f"{bundle.folder}: {bundle.manifest.warning}")
        return cls(bundle, provider, camera)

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
        rest = np.tile(self.manifest.safe_action.astype("f4"), (1, self.manifest.history.actions, 1))
        self._histories: dict[str, np.ndarray] = {"actions": rest}

    def step(self, rgb: np.ndarray, encoders: ArrayLike | None = None) -> Step:
        """Act on a uint8 RGB frame (height, width, 3) of any size.

        `encoders` are the positions, in metres or radians, of the joints in `manifest.encoders`, if any.
        """
        frame, length = self._to_training_camera(rgb), self.manifest.history.frames
        if self.manifest.encoders:
            self._remember("encoders", self._checked(encoders), length)
        latent, misfit = self.encode(frame)
        self._remember("latents", latent, length)
        ((action,),) = self._actor.run(None, {name: self._histories[name] for name in self._actor_inputs})
        self._remember("actions", action, self.manifest.history.actions)
        return Step(action.astype(float), latent, frame, misfit)

    def encode(self, frame: np.ndarray) -> tuple[np.ndarray, float | None]:
        """The latent and the misfit of the next frame, which is at the training size."""
        if stacked := self.manifest.history.stacked:
            inputs = {"frames": self._remember("frames", frame, stacked)}
        else:
            inputs = {"frame": frame[None]}
        latent, *misfit = self._encoder.run(None, inputs)
        return latent[0], float(misfit[0][0]) if misfit else None

    def set_past_actions(self, actions: ArrayLike) -> None:
        """Say what the motor really got on the last steps, oldest first, where it was not their action."""
        applied, past = np.atleast_2d(np.asarray(actions)), self._histories["actions"][0]
        if count := min(len(applied), len(past)):
            past[-count:] = applied[-count:]

    def reconstruct(self, latent: np.ndarray) -> np.ndarray:
        """The uint8 RGB picture that a latent describes."""
        return self._decoder.run(None, {"latent": np.asarray(latent, np.float32)[None]})[0][0]

    @cached_property
    def _decoder(self) -> Any:
        return open_session(self.bundle.folder / "decoder.onnx", self.provider)

    def _to_training_camera(self, rgb: np.ndarray) -> np.ndarray:
        rgb = np.asarray(rgb)
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
            raise UserError(f"A frame must be uint8 RGB (height, width, 3), not {rgb.dtype} {rgb.shape}.")
        size = rgb.shape[1], rgb.shape[0]
        if self._frame_map is None or self._frame_map.frame_size != size:
            self._frame_map = FrameMap(self._training_camera, size, self._camera)
        return self._frame_map(rgb)

    def _checked(self, encoders: ArrayLike | None) -> np.ndarray:
        names = self.manifest.encoders
        positions = np.ravel(np.asarray([] if encoders is None else encoders, np.float32))
        if len(positions) != len(names):
            raise UserError(
                f"This bundle reads the encoders of {', '.join(names)}. Give `step` a position for each, "
                f"not {len(positions)}."
            )
        return positions

    def _remember(self, name: str, newest: np.ndarray, length: int) -> np.ndarray:
        """Push into a (1, length, ...) history. The first entry after a reset fills it."""
        if (history := self._histories.get(name)) is None:
            history = self._histories[name] = np.repeat(newest[None, None], length, axis=1)
        history[0, :-1], history[0, -1:] = history[0, 1:], newest
        return history
