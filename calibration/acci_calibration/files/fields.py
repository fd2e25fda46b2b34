"""Finding cameras in a parsed file, under the key names that ROS, OpenCV and Kalibr users give them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from acci_calibration.camera import CameraModel
from acci_calibration.errors import CalibrationError
from acci_calibration.files.numbers import at_line, numbers

# Keys are compared in lower case without separators. One of a rig's cameras adds its mark: M1, left_K.
_MARK = r"\d|left|right|rgb|color|depth|ir|l|r"
_MATRIX = (
    "cameramatrix|cameramat|cammatrix|cammat|cameraintrinsics|intrinsicmatrix|intrinsics|intrinsic|mtx|cm|k|m"
)
_DISTORTION = (
    "distortioncoefficients|distortioncoeffs|distortioncoeff|distortionparameters|distcoefficients"
    "|distcoeffs|distcoeff|distcoefs|distcoef|distortion|dist|d"
)
_SIZE = "resolution|imagesize|imgsize|cameraresolution|framesize|dim|size"
_WIDTH, _HEIGHT = (f"image{side}|img{side}|frame{side}|{side}" for side in ("width", "height"))
_MODEL = "distortionmodel|distmodel"


@dataclass(frozen=True)
class CameraEntry:
    """One camera of a file."""

    name: str
    matrix: Any
    mark: str
    scopes: tuple[dict[str, Any], ...]
    """The mapping that holds the matrix, then those around it."""

    def stated_size(self) -> tuple[int, int] | None:
        width, height, size = self._find(_WIDTH), self._find(_HEIGHT), self._find(_SIZE)
        if isinstance(size, dict) and "width" in size:
            width, height = size["width"], size.get("height")
        if width is None or height is None:
            if size is None:
                return None
        else:
            size = [width, height]
        sides = numbers(size, "image size", 2)
        if (sides % 1).any():
            raise CalibrationError(
                f"Its image size must be whole numbers, not {sides.tolist()}{at_line(size)}."
            )
        return int(sides[0]), int(sides[1])

    def model(self, size: tuple[int, int]) -> CameraModel:
        family = str(self._find("cameramodel") or "pinhole")
        if family.lower() not in ("pinhole", "fisheye") or self._find("xi") is not None:
            raise CalibrationError(
                f"The camera model {family if self._find('xi') is None else 'omni'!r} is not supported. "
                "Calibrate as pinhole-radtan or pinhole-equi, or with `robot-acci calibrate intrinsics`."
            )
        matrix = numbers(self.matrix, "camera matrix", 9, 4)
        if matrix.size == 4:
            fx, fy, cx, cy = matrix
            matrix = np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1])
        distortion, name = self._distortion(family.lower() == "fisheye")
        roi = self._find("roi") if isinstance(self._find("roi"), dict) else {}
        window = [roi.get(key) for key in ("x_offset", "y_offset", "width", "height")]
        left, top, width, height, across, down = (
            int(numbers(value, "binning or region of interest", 1, 0).sum())
            for value in (*window, self._find("binningx"), self._find("binningy"))
        )
        try:
            model = CameraModel.from_camera_info(
                *size, name, distortion, matrix, (across, down), (left, top, width, height)
            )
        except CalibrationError as error:
            raise CalibrationError(f"{self.name}{at_line(self.matrix)}: {error}") from None
        if model is None:
            raise CalibrationError("Its camera is uncalibrated. Run `robot-acci calibrate intrinsics`.")
        return model

    def _distortion(self, fisheye: bool) -> tuple[np.ndarray, str]:
        name, values = self._find(_MODEL), self._find(_DISTORTION)
        if values is None and name != "none":
            raise CalibrationError(
                "It has no distortion_coefficients. For a lens without distortion, give five zeros."
            )
        distortion = numbers(values, "distortion coefficients")
        # In a list, -0,28 reads as two numbers. No lens has such coefficients.
        if not (distortion % 1).any() and np.abs(distortion).sum() > (0 if distortion.size > 5 else 5):
            raise CalibrationError(
                f"Its distortion coefficients are all whole numbers{at_line(values)}. "
                "Write decimals with a point, not a comma."
            )
        if 0 < distortion.size < 4 and distortion.any():
            raise CalibrationError(
                f"It has only {distortion.size} distortion coefficients{at_line(values)}. "
                "If it was not cut short, add zeros to make five."
            )
        flag = self._find("fisheyemodel|fisheye")
        if name is None and (fisheye or str(flag).lower() in ("1", "true")):
            name = "equidistant"
        if name is None and flag is None and distortion.size == 4 and distortion.any():
            raise CalibrationError(
                "Four distortion coefficients can be a fisheye's or a pinhole's, and it does not say which. "
                "Add the key distortion_model, with the value equidistant or plumb_bob."
            )
        return distortion, str(name or "")

    def _find(self, names: str) -> Any:
        """The value of the nearest such key: this camera's own, or else one that the cameras share."""
        for scope in self.scopes:
            for mark in (self.mark, ""):
                for name in names.split("|"):
                    for key, value in scope.items():
                        if _plain(key) in (name + mark, mark + name):
                            return value
        return None


def find_cameras(node: Any, path: str = "", around: tuple[dict[str, Any], ...] = ()) -> Iterator[CameraEntry]:
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from find_cameras(item, f"{path}{index}", around)
    if not isinstance(node, dict):
        return
    for key, value in node.items():
        match = re.fullmatch(f"({_MARK})?(?:{_MATRIX})({_MARK})?", _plain(key))
        if match and _is_array(value):
            mark = match[1] or match[2] or ""
            yield CameraEntry(key if mark else path or key, value, mark, (node, *around))
        else:
            yield from find_cameras(value, f"{path}.{key}".lstrip("."), (node, *around))


def _plain(key: Any) -> str:
    return re.sub(r"[^a-z\d]", "", str(key).lower())


def _is_array(value: Any) -> bool:
    if isinstance(value, dict):
        return "data" in value
    return isinstance(value, list) or len(value.split()) > 1
