from array import array
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from acci_deploy.frames import DepthFrame, UnreadableFrame, decode_frame

RGB = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
GREY = RGB[..., :1].repeat(3, axis=2)
ORANGE = np.full((6, 8, 3), (200, 120, 40), np.uint8)


def image(pixels, encoding, padding=0):
    """As rclpy gives it, with the data in an array.array."""
    rows = [row.tobytes() + b"\xa5" * padding for row in pixels]
    return SimpleNamespace(
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=pixels.dtype.byteorder == ">",
        step=len(rows[0]),
        data=array("B", b"".join(rows)),
    )


def compressed(pixels, suffix, description):
    return SimpleNamespace(format=description, data=cv2.imencode(suffix, pixels)[1].ravel())


def stored(pixels, kind):
    """Wide samples get a low byte that differs from the high one, so that byte order matters."""
    return pixels if kind == "u1" else (pixels.astype(int) * 256 + 7).astype(kind)


def mosaic(rgb, order):
    result = np.empty(rgb.shape[:2], np.uint8)
    for (row, column), letter in zip(np.ndindex(2, 2), order):
        result[row::2, column::2] = rgb[row::2, column::2, "rgb".index(letter)]
    return result


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize(("bits", "kind"), [(8, "u1"), (16, "<u2"), (16, ">u2")])
@pytest.mark.parametrize("order", ["rgb", "bgr", "rgba", "bgra", "mono"])
def test_lossless_encodings_give_the_same_picture(order, bits, kind, padding):
    rgba = np.dstack([RGB, np.full((6, 8), 9, np.uint8)])
    pixels = rgba[..., [0] if order == "mono" else ["rgba".index(letter) for letter in order]]
    decoded = decode_frame(image(stored(pixels, kind), f"{order}{bits}", padding))
    assert decoded.dtype == np.uint8
    assert np.array_equal(decoded, GREY if order == "mono" else RGB)


@pytest.mark.parametrize(("bits", "kind"), [(8, "u1"), (16, ">u2")])
@pytest.mark.parametrize("order", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_orders_raw_and_compressed(order, bits, kind):
    name, pixels = f"bayer_{order}{bits}", mosaic(ORANGE, order)
    assert np.array_equal(decode_frame(image(stored(pixels, kind), name, padding=2)), ORANGE)
    png = compressed(stored(pixels, kind.lstrip(">")), ".png", f"{name}; png compressed ")
    assert np.array_equal(decode_frame(png), ORANGE)


@pytest.mark.parametrize(
    ("name", "order"), [("yuv422", "uyvy"), ("uyvy", "uyvy"), ("yuv422_yuy2", "yuyv"), ("yuyv", "yuyv")]
)
def test_yuv_orders_under_both_names(name, order):
    orange = {"y": 132, "u": 81, "v": 169}  # By BT.601.
    pixels = np.tile(np.uint8([orange[letter] for letter in order]), (6, 4)).reshape(6, 8, 2)
    assert np.abs(decode_frame(image(pixels, name, padding=4)).astype(int) - ORANGE).max() <= 2


@pytest.mark.parametrize("padding", [0, 4])
@pytest.mark.parametrize(
    ("name", "colour", "rows"), [("nv12", "uv", 3), ("nv21", "vu", 3), ("nv24", "uv", 12)]
)
def test_planar_yuv(name, colour, rows, padding):
    """Orange above and grey below. The rows of nv24's colour plane are twice as long, padding included."""
    luma = np.repeat(np.uint8([132, 132, 132, 132, 126, 126])[:, None], 8 + padding, axis=1)
    chroma = np.tile(np.uint8([{"u": 81, "v": 169}[letter] for letter in colour]), (rows, 4 + padding // 2))
    chroma[2 * rows // 3 :] = 128
    message = image(np.vstack([luma, chroma]), name)
    message.height, message.width = 6, 8
    expected = np.vstack([ORANGE[:4], np.full((2, 8, 3), 128)])
    assert np.abs(decode_frame(message) - expected).max() <= 2
    if not padding:
        message.step = len(message.data) // 6
        assert np.abs(decode_frame(message) - expected).max() <= 2


def test_opencv_type_names_are_in_opencv_order():
    assert np.array_equal(decode_frame(image(RGB[..., ::-1], "8UC3")), RGB)
    assert np.array_equal(decode_frame(image(RGB[..., 0], "8UC1")), GREY)


def test_rgb8_is_not_copied():
    message = image(RGB, "rgb8", padding=8)
    assert np.shares_memory(decode_frame(message), np.frombuffer(message.data, np.uint8))


@pytest.mark.parametrize("step", [0, 8])
def test_a_step_too_small_for_a_row_means_no_padding(step):
    message = image(RGB, "rgb8")
    message.step = step
    assert np.array_equal(decode_frame(message), RGB)


@pytest.mark.parametrize(
    ("pixels", "description", "expected"),
    [
        (RGB[..., ::-1], "png", RGB),
        (RGB[..., ::-1], "rgb8; png compressed bgr8", RGB),
        (RGB, "rgb8; png compressed rgb8", RGB),
        (stored(RGB[..., ::-1], "u2"), "rgb16; png compressed bgr16", RGB),
        (RGB[..., [2, 1, 0, 0]], "", RGB),
        (stored(RGB[..., 0], "u2"), "mono16; png compressed ", GREY),
    ],
)
def test_png(pixels, description, expected):
    assert np.array_equal(decode_frame(compressed(pixels, ".png", description)), expected)


@pytest.mark.parametrize(("pixels", "encoding"), [(RGB, "rgb8"), (RGB[..., ::-1], "bgr8")])
def test_image_transports_tiff_keeps_the_cameras_channel_order(pixels, encoding):
    assert np.array_equal(decode_frame(compressed(pixels, ".tiff", f"{encoding}; tiff compressed ")), RGB)


def test_a_mosaic_that_image_transport_made_grey_stays_grey():
    stripes = np.tile(np.uint8([200, 40]), (8, 4))
    rgb = decode_frame(compressed(stripes, ".jpg", "bayer_rggb8; jpeg compressed mono8"))
    assert np.abs(rgb.astype(int) - stripes[..., None]).max() <= 4


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff", ".webp", ".bmp", ".ppm"])
def test_a_picture_over_the_limit_is_refused_before_it_is_decoded(suffix, monkeypatch):
    widest, over = (compressed(np.zeros((2, width, 3), np.uint8), suffix, "") for width in (8192, 8193))
    assert decode_frame(widest).shape == (2, 8192, 3)
    monkeypatch.delattr(cv2, "imdecode")
    for message in (over, image(np.zeros((2, 8193), np.uint8), "mono8")):
        with pytest.raises(UnreadableFrame, match="8193x2 is over the limit of 8192"):
            decode_frame(message)


def test_jpeg_may_be_padded_but_not_cut():
    message = compressed(np.tile(ORANGE[..., ::-1], (9, 9, 1)), ".jpg", "jpg")
    whole = message.data
    message.data = np.append(whole, np.zeros(99, np.uint8))
    assert np.abs(decode_frame(message).astype(int) - ORANGE[0, 0]).max() <= 2
    for length in (0, 10, len(whole) - 20):
        message.data = whole[:length]
        with pytest.raises(UnreadableFrame):
            decode_frame(message)


@pytest.mark.parametrize(
    "message",
    [
        image(RGB[..., 0].astype("u2"), "16UC1"),
        image(RGB[..., 0].astype("f4"), "32FC1"),
        compressed(RGB[..., 0].astype("u2"), ".png", "16UC1; png compressed "),
        SimpleNamespace(format="32FC1; compressedDepth png", data=bytes(40)),
    ],
)
def test_depth_is_refused_as_such(message):
    with pytest.raises(DepthFrame, match="depth"):
        decode_frame(message)


@given(
    encoding=st.sampled_from(["rgb8", "bgra16", "mono8", "yuyv", "bayer_rggb8", "nv12", "nv24", "nv99", ""]),
    height=st.integers(0, 5),
    width=st.integers(0, 5),
    step=st.integers(0, 50),
    size=st.integers(0, 200),
)
def test_any_header_gives_a_whole_picture_or_is_unreadable(encoding, height, width, step, size):
    message = SimpleNamespace(
        height=height, width=width, encoding=encoding, is_bigendian=0, step=step, data=bytes(size)
    )
    try:
        rgb = decode_frame(message)
    except UnreadableFrame:
        return
    assert rgb.shape == (height, width, 3)
    assert size >= height * width > 0


@given(
    rgba=arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(4))),
    order=st.sampled_from(["rgb", "bgr", "rgba", "bgra"]),
    kind=st.sampled_from(["u1", "<u2", ">u2"]),
    padding=st.integers(0, 9),
)
def test_any_picture_comes_back_from_any_lossless_layout(rgba, order, kind, padding):
    pixels = stored(rgba[..., ["rgba".index(letter) for letter in order]], kind)
    message = image(pixels, f"{order}{8 * pixels.itemsize}", padding)
    assert np.array_equal(decode_frame(message), rgba[..., :3])


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=200)
@given(
    suffix=st.sampled_from([".jpg", ".png", ".tiff", ".webp", ".bmp"]),
    changes=st.dictionaries(st.floats(0, 1, exclude_max=True), st.integers(0, 255), max_size=3),
    lost=st.integers(0, 60),
)
def test_a_damaged_file_gives_a_picture_or_is_refused(suffix, changes, lost):
    message = compressed(RGB, suffix, "")
    message.data = message.data[: len(message.data) - lost]
    for place, value in changes.items():
        message.data[int(place * len(message.data))] = value
    with suppress(UnreadableFrame, DepthFrame):
        rgb = decode_frame(message)
        assert (rgb.dtype, rgb.shape[2]) == (np.uint8, 3)
