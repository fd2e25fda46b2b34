"""How each of sensor_msgs' image encodings lays out its pixels."""

from typing import NamedTuple

import cv2
import numpy as np


class Layout(NamedTuple):
    channels: int
    """In a row of the first plane."""
    sample_bytes: int
    conversion: int | None
    rows_per_two: int = 2
    """Rows of data for two rows of the picture: more where a plane of colour follows the luma."""

    def to_rgb(self, pixels: np.ndarray) -> np.ndarray:
        return pixels if self.conversion is None else cv2.cvtColor(pixels, self.conversion)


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
LAYOUTS = {
    f"{order}{bits}": Layout(channels, bits // 8, conversion)
    for order, (channels, conversion) in _ORDERS.items()
    for bits in (8, 16)
} | {
    "uyvy": Layout(2, 1, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": Layout(2, 1, cv2.COLOR_YUV2RGB_YUYV),
    "nv12": Layout(1, 1, cv2.COLOR_YUV2RGB_NV12, 3),
    "nv21": Layout(1, 1, cv2.COLOR_YUV2RGB_NV21, 3),
    "nv24": Layout(1, 1, None, 6),
}
ALIASES = {
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
    # cv_bridge's names for an array published without an encoding, which is in OpenCV's order.
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc3": "bgr16",
    "16uc4": "bgra16",
}
DEPTH_ENCODINGS = {"16uc1", "16sc1", "32fc1", "64fc1"}
