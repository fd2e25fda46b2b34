"""The `camera_info` YAML that ROS camera drivers load."""

from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from acci_calibration.camera import CameraModel


def format_camera(model: CameraModel, name: str = "camera") -> str:
    document = {
        "image_width": model.width,
        "image_height": model.height,
        "camera_name": name,
        "camera_matrix": _matrix(model.matrix),
        "distortion_model": model.distortion_model,
        "distortion_coefficients": _matrix(np.array([model.distortion])),
        "rectification_matrix": _matrix(np.eye(3)),
        "projection_matrix": _matrix(model.matrix @ np.eye(3, 4)),
    }
    yaml, text = YAML(), StringIO()
    yaml.default_flow_style = None
    yaml.dump(document, text)
    return text.getvalue()


def write_camera(model: CameraModel, path: Path | str, name: str = "camera") -> None:
    Path(path).write_text(format_camera(model, name), encoding="utf-8")


def _matrix(values: np.ndarray) -> dict[str, Any]:
    return {"rows": values.shape[0], "cols": values.shape[1], "data": values.astype(float).ravel().tolist()}
