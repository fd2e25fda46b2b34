"""Keeps the policy's calibration in step with camera_info and with the size of the frames."""

import logging
from typing import Any

from acci_calibration.camera import CameraModel
from acci_calibration.errors import CalibrationError
from acci_deploy.frames import camera_from_info
from acci_deploy.policy import Policy

_log = logging.getLogger(__name__)


class Lens:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._offered: CameraModel | None = None
        self._fitted: tuple[CameraModel | None, tuple[int, int]] | None = None
        self.refusal = ""
        """Why camera_info is not in use, if it was refused."""

    def offer(self, info: Any, image_topic: str) -> None:
        try:
            self._offered = camera_from_info(info, image_topic)
        except CalibrationError as error:
            self._offered = None
            self._refuse(error)

    def fit(self, size: tuple[int, int]) -> bool:
        """Prepare the policy for a frame of this size, and say whether that changed its view."""
        if self._fitted == (self._offered, size):
            return False
        self._fitted, before, camera = (self._offered, size), self._policy.camera, None
        if self._offered:
            try:
                camera, self.refusal = self._offered.scaled_to(size), ""
            except CalibrationError as error:
                self._refuse(error)
        self._policy.use_camera(camera)
        return camera != before

    def _refuse(self, error: CalibrationError) -> None:
        refusal = f"camera_info was refused, so frames are only cropped. {error}"
        if refusal != self.refusal:
            _log.warning(refusal)
        self.refusal = refusal
