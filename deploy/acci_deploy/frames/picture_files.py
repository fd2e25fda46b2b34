"""JPEG, PNG and the like, whether from a message or from a photo."""

from contextlib import suppress
from functools import cache
from importlib import import_module
from io import BytesIO
from typing import Any

import cv2
import numpy as np

from acci_calibration.limits import oversize
from acci_deploy.frames.errors import UnreadableFrame

_JPEG_START, _JPEG_SCAN, _JPEG_END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"
_FORMATS = {
    _JPEG_START: "Jpeg",
    b"\x89PNG": "Png",
    b"II": "Tiff",
    b"MM": "Tiff",
    b"RIFF": "WebP",
    b"BM": "Bmp",
    b"P": "Ppm",
}


def decode_picture(content: bytes, flags: int) -> np.ndarray:
    """As `cv2.imdecode`, which would allocate whatever size a file declares."""
    size, pixels = _declared_size(content), None
    if size and (fault := oversize(*size)):
        raise UnreadableFrame(fault)
    if size and not _is_cut_jpeg(content):
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if pixels is None:
        raise UnreadableFrame(f"its {len(content)} bytes are no whole JPEG, PNG, TIFF, WebP, BMP or PNM")
    return pixels


def _declared_size(content: bytes) -> tuple[int, int] | None:
    for magic, name in _FORMATS.items():
        if content.startswith(magic):
            with suppress(SyntaxError, OSError, ValueError):
                return _header_reader(name)(BytesIO(content)).size
    return None


@cache
def _header_reader(name: str) -> Any:
    """One of Pillow's. `Image.open` would import many of them, and apply a size limit of its own."""
    return getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")


def _is_cut_jpeg(content: bytes) -> bool:
    """Some OpenCV versions fill in the missing rows of such a file, and report success."""
    end = content.rfind(_JPEG_END)
    return content.startswith(_JPEG_START) and (end < 0 or content.find(_JPEG_SCAN, end) >= 0)
