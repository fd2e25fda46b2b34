"""The `camera_info` YAML that ROS camera drivers load."""

import json
from pathlib import Path

import numpy as np

from acci_calibration.camera import CameraModel


def write_camera(model: CameraModel, path: Path | str, name: str = "camera") -> None:
    document = {
        "image_width": model.width,
        "image_height": model.height,
        "camera_name": json.dumps(name),
        "camera_matrix": _matrix(model.matrix),
        "distortion_model": model.distortion_model,
        "distortion_coefficients": _matrix(np.array([model.distortion])),
        "rectification_matrix": _matrix(np.eye(3)),
        "projection_matrix": _matrix(model.matrix @ np.eye(3, 4)),
    }
    text = "".join(f"{key}: {value}\n" for key, value in document.items())
    Path(path).write_text(text.replace(": \n", ":\n"), encoding="utf-8")


def _matrix(values: np.ndarray) -> str:
    # No exponents: ROS's Python tools read YAML 1.1, in which 1e-05 is a string.
    data = ", ".join(np.format_float_positional(value, trim="0") for value in values.astype(float).flat)
    return f"\n  rows: {values.shape[0]}\n  cols: {values.shape[1]}\n  data: [{data}]"
