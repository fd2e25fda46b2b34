"""The one decoder of sensor_msgs Image and CompressedImage."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from acci_deploy.errors import UserError


class UnreadableFrame(UserError):
    """A frame that is short, does not decode or has an unknown encoding. Count it and carry on."""


class DepthFrame(UserError):
    """A depth image. No frame on its topic will be of use."""

    def __init__(self, encoding: str) -> None:
        super().__init__(f"depth ({encoding}) is not a camera image")


class _Layout(NamedTuple):
    channels: int
    sample_bytes: int
    to_rgb: int | None


_ORDERS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGRBG2RGB),
}
_LAYOUTS = {
    f"{order}{bits}": _Layout(channels, bits // 8, to_rgb)
    for order, (channels, to_rgb) in _ORDERS.items()
    for bits in (8, 16)
} | {"uyvy": _Layout(2, 1, cv2.COLOR_YUV2RGB_UYVY), "yuyv": _Layout(2, 1, cv2.COLOR_YUV2RGB_YUYV)}
_ALIASES = {
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
    # cv_bridge's names for an array published without an encoding, which is in OpenCV's order.
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc3": "bgr16",
    "16uc4": "bgra16",
}
_DEPTH_ENCODINGS = {"16uc1", "16sc1", "32fc1", "64fc1"}
_JPEG_START, _JPEG_SCAN, _JPEG_END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"


def decode_frame(message: Any) -> np.ndarray:
    """The picture as uint8 RGB (height, width, 3). For rgb8 it is a view of the message's own data."""
    data = np.frombuffer(message.data, np.uint8)
    try:
        if hasattr(message, "format"):
            return _decode_compressed(data, message.format)
        return _decode_raw(data, message)
    except cv2.error as error:
        raise UnreadableFrame(f"OpenCV refuses the picture ({error.err})") from None


def _decode_raw(data: np.ndarray, message: Any) -> np.ndarray:
    encoding = message.encoding.strip().lower()
    if encoding in _DEPTH_ENCODINGS:
        raise DepthFrame(message.encoding)
    layout = _LAYOUTS.get(_ALIASES.get(encoding, encoding))
    if layout is None:
        known = ", ".join(_LAYOUTS)
        raise UnreadableFrame(f"the encoding {message.encoding!r} is none of {known}")
    height, width = message.height, message.width
    pixel_bytes = layout.channels * layout.sample_bytes
    # Some drivers leave `step` at zero, or give it in pixels.
    step = max(message.step, width * pixel_bytes)
    if not height or not width or data.size < (height - 1) * step + width * pixel_bytes:
        raise UnreadableFrame(f"it declares {width}x{height} {encoding} and holds {data.size} bytes")
    high_byte = 0 if message.is_bigendian else layout.sample_bytes - 1
    strides = step, pixel_bytes, layout.sample_bytes
    pixels = np.ndarray((height, width, layout.channels), np.uint8, data.data, high_byte, strides)
    if layout.sample_bytes > 1:
        pixels = np.ascontiguousarray(pixels)
    return pixels if layout.to_rgb is None else cv2.cvtColor(pixels, layout.to_rgb)


def _decode_compressed(data: np.ndarray, description: str) -> np.ndarray:
    # image_transport writes "<the camera's encoding>; <codec> compressed <the encoding given to OpenCV>".
    source, _, codec = (part.strip() for part in description.lower().partition(";"))
    if source in _DEPTH_ENCODINGS or "compresseddepth" in description.lower():
        raise DepthFrame(description.strip())
    # IMREAD_UNCHANGED also ignores EXIF rotation, which a calibration knows nothing of.
    pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if data.size and not _is_cut_jpeg(data) else None
    if pixels is None:
        raise UnreadableFrame(f"its {data.size} bytes of {description.strip()!r} are no whole JPEG or PNG")
    if pixels.dtype == np.uint16:
        pixels = (pixels // 256).astype(np.uint8)
    elif pixels.dtype != np.uint8:
        raise DepthFrame(f"{description.strip()}, {pixels.dtype}")
    if pixels.ndim == 2:
        order = source.rstrip("168") if source.startswith("bayer") and source in _LAYOUTS else "mono"
    else:
        order = ("rgb" if "compressed rgb" in codec else "bgr") + "a" * (pixels.shape[2] == 4)
    to_rgb = _ORDERS[order][1]
    return pixels if to_rgb is None else cv2.cvtColor(pixels, to_rgb)


def _is_cut_jpeg(data: np.ndarray) -> bool:
    """Some OpenCV versions fill in the missing rows of such a file, and report success."""
    content = data.tobytes()
    end = content.rfind(_JPEG_END)
    return content.startswith(_JPEG_START) and (end < 0 or content.find(_JPEG_SCAN, end) >= 0)
