"""sensor_msgs CameraInfo, of either ROS version, as a camera model."""

from posixpath import basename
from typing import Any

import numpy as np

from acci_calibration.camera import CameraModel


def camera_from_info(info: Any, image_topic: str) -> CameraModel | None:
    """The model of the frames on `image_topic`, or None if the camera is not calibrated."""
    d, k, p = (getattr(info, name if hasattr(info, name) else name.upper()) for name in "dkp")
    model = info.distortion_model
    # image_proc has already undistorted these frames, and they still share the raw frames' camera_info.
    if "rect" in basename(image_topic.removesuffix("/compressed")).split("_"):
        model, d, k = "plumb_bob", [], np.reshape(p, (3, 4))[:, :3] if p[0] else k
    roi = info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height
    return CameraModel.from_camera_info(
        info.width, info.height, model, d, k, (info.binning_x, info.binning_y), roi
    )
