"""The one decoder of sensor_msgs Image and CompressedImage."""

from typing import Any

import cv2
import numpy as np

from acci_calibration.limits import oversize
from acci_deploy.frames.encodings import ALIASES, DEPTH_ENCODINGS, LAYOUTS
from acci_deploy.frames.errors import DepthFrame, UnreadableFrame
from acci_deploy.frames.picture_files import decode_picture


def decode_frame(message: Any) -> np.ndarray:
    """The picture as uint8 RGB (height, width, 3). For rgb8 it is a view of the message's own data."""
    data = np.frombuffer(message.data, np.uint8)
    try:
        if hasattr(message, "format"):
            return _decode_compressed(data, message.format.strip())
        return _decode_raw(data, message)
    except cv2.error as error:
        raise UnreadableFrame(f"OpenCV refuses the picture ({error.err})") from None


def _decode_raw(data: np.ndarray, message: Any) -> np.ndarray:
    encoding, height, width = message.encoding.strip().lower(), message.height, message.width
    if encoding in DEPTH_ENCODINGS:
        raise DepthFrame(message.encoding)
    layout = LAYOUTS.get(ALIASES.get(encoding, encoding))
    if layout is None:
        raise UnreadableFrame(f"the encoding {message.encoding!r} is none of {', '.join(LAYOUTS)}")
    if fault := oversize(width, height):
        raise UnreadableFrame(fault)
    rows, remainder = divmod(height * layout.rows_per_two, 2)
    pixel_bytes = layout.channels * layout.sample_bytes
    # Some drivers leave `step` at zero, or give it in pixels. Others make it the sum over the planes.
    step = max(message.step, width * pixel_bytes)
    if rows > height and data.size == rows * width:
        step = width
    if not height or not width or remainder or data.size < (rows - 1) * step + width * pixel_bytes:
        raise UnreadableFrame(f"it declares {width}x{height} {encoding} and holds {data.size} bytes")
    if encoding == "nv24":
        return _decode_nv24(data, height, width, step)
    high_byte = 0 if message.is_bigendian else layout.sample_bytes - 1
    strides = step, pixel_bytes, layout.sample_bytes
    pixels = np.ndarray((rows, width, layout.channels), np.uint8, data.data, high_byte, strides)
    return layout.to_rgb(np.ascontiguousarray(pixels) if layout.sample_bytes > 1 else pixels)


def _decode_nv24(data: np.ndarray, height: int, width: int, step: int) -> np.ndarray:
    """OpenCV has no such conversion, so each pixel goes through it as a YUYV pair."""
    pairs = np.empty((height, width, 2, 2), np.uint8)
    pairs[..., 0] = np.ndarray((height, width, 1), np.uint8, data.data, 0, (step, 1, 1))
    pairs[..., 1] = np.ndarray((height, width, 2), np.uint8, data.data, height * step, (2 * step, 2, 1))
    return np.ascontiguousarray(LAYOUTS["yuyv"].to_rgb(pairs.reshape(height, 2 * width, 2))[:, ::2])


def _decode_compressed(data: np.ndarray, description: str) -> np.ndarray:
    # image_transport writes "<the camera's encoding>; <codec> compressed <the encoding given to OpenCV>".
    source, _, codec = (part.strip() for part in description.lower().partition(";"))
    if source in DEPTH_ENCODINGS or "compresseddepth" in description.lower():
        raise DepthFrame(description)
    try:
        # IMREAD_UNCHANGED also ignores EXIF rotation, which a calibration knows nothing of.
        pixels = decode_picture(data.tobytes(), cv2.IMREAD_UNCHANGED)
    except UnreadableFrame as error:
        raise UnreadableFrame(f"{description!r}: {error}") from None
    if pixels.dtype == np.uint16:
        pixels = (pixels // 256).astype(np.uint8)
    elif pixels.dtype != np.uint8:
        raise DepthFrame(f"{description}, {pixels.dtype}")
    # Its TIFF names no last encoding, and keeps the camera's. So does a mosaic that it left alone.
    given = codec.partition("compressed")[2].strip() or (
        source if codec.startswith("tiff") or source.startswith("bayer") else ""
    )
    if pixels.ndim == 2:
        encoding = given if given.startswith("bayer") and given in LAYOUTS else "mono8"
    else:
        encoding = ("rgb" if given.startswith("rgb") else "bgr") + "a" * (pixels.shape[2] == 4) + "8"
    return LAYOUTS[encoding].to_rgb(pixels)
