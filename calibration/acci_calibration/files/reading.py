"""One camera from a calibration file."""

import logging
from pathlib import Path

from acci_calibration.camera import CameraModel
from acci_calibration.documents import DocumentError, read_text
from acci_calibration.errors import CalibrationError
from acci_calibration.files.fields import find_cameras
from acci_calibration.files.syntax import parse

_log = logging.getLogger(__name__)

# A lens sits within a few percent of its sensor's centre.
_FAR_OFF_CENTRE = 0.15


def read_camera(
    path: Path | str, name: str | None = None, size: tuple[int, int] | None = None
) -> CameraModel:
    """Read ROS YAML or INI (ost.txt), OpenCV YAML, XML or JSON, or a Kalibr camchain.

    `name`, or a path written FILE:NAME, picks one of several cameras. `size` is the (width, height) that the
    calibration was made at, in place of what the file says.
    """
    path = Path(path).expanduser()
    if ":" in path.name and not path.exists():
        file, _, suffix = str(path).rpartition(":")
        path, name = Path(file), name or suffix
    if path.is_dir():
        raise CalibrationError(f"{path} is a folder. Name the calibration file in it.")
    if not path.is_file():
        raise CalibrationError(f"There is no calibration file {path}.")
    try:
        model = _read(path, name, size)
    except DocumentError as error:
        raise CalibrationError(f"{path}: It {error}") from None
    except CalibrationError as error:
        raise CalibrationError(f"{path}: {error}") from None
    if max(abs(model.cx / model.width - 0.5), abs(model.cy / model.height - 0.5)) > _FAR_OFF_CENTRE:
        _log.warning(
            f"{path}: the principal point ({model.cx:.0f}, {model.cy:.0f}) is far off centre for "
            f"{model.width}x{model.height}. If the calibration was made at another size, give that size to "
            "`robot-acci calibrate convert --image-size`."
        )
    return model


def _read(path: Path, name: str | None, size: tuple[int, int] | None) -> CameraModel:
    cameras = {camera.name: camera for camera in find_cameras(parse(read_text(path)))}
    if not cameras:
        raise CalibrationError(
            "It holds no camera matrix (camera_matrix, K, M1, intrinsics or the like). "
            "Give a ROS, OpenCV or Kalibr calibration."
        )
    if name is not None and name not in cameras:
        raise CalibrationError(f"It has no camera {name}, only {', '.join(cameras)}.")
    camera = cameras[name] if name is not None else next(iter(cameras.values()))
    size = size or camera.stated_size()
    faults = []
    if name is None and len(cameras) > 1:
        faults.append(
            f"It holds {len(cameras)} cameras: {', '.join(cameras)}. "
            f"Choose one by adding its name to the path, as in {path.name}:{camera.name}."
        )
    if size is None:
        faults.append(
            "It does not give the image size. "
            "Supply it with `robot-acci calibrate convert --image-size WIDTHxHEIGHT`."
        )
    if faults or size is None:
        raise CalibrationError("\n".join(faults))
    return camera.model(size)
