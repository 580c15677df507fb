import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from components.images import ImageError, ImageTooLarge, read_depth, read_thermal

RAMP = np.linspace(0, 1, 40 * 50).reshape(40, 50)
COUNTS = np.rint(6743 + 334 * RAMP).astype(np.uint16)


def saved(values, format="TIFF", **options):
    file = io.BytesIO()
    if format == "NPY":
        np.save(file, values)
    else:
        Image.fromarray(values).save(file, format, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        saved(COUNTS),
        saved(COUNTS, "PNG"),
        saved(COUNTS, "PPM"),
        saved(COUNTS.astype(">u2")),
        saved((30 * RAMP - 12).astype(np.float32)),
        cv2.imencode(".png", np.dstack([COUNTS] * 3))[1].tobytes(),
        cv2.imencode(".tif", np.dstack([COUNTS] * 3))[1].tobytes(),
    ],
    ids=["tiff", "png", "pgm", "big-endian", "celsius", "rgb png", "rgb tiff"],
)
def test_radiometric_frame_fills_the_range(content):
    plane = read_thermal(content)
    assert plane.dtype == np.float32
    assert np.abs(plane - RAMP).max() < 0.005


def test_faulty_pixels_do_not_flatten_the_frame():
    counts = COUNTS.copy()
    counts[:, 7:10], counts[20, 20], counts[21, 21] = 0, 16_383, 900
    sound = counts == COUNTS
    plane = read_thermal(saved(counts))
    assert np.abs(plane - RAMP)[sound].max() < 0.005
    assert (plane[0, 7], plane[20, 20], plane[21, 21]) == (0, 1, 0)


@pytest.mark.parametrize("value", [np.uint16(7000), np.uint16(0), np.float32("nan")])
@pytest.mark.filterwarnings("error")
def test_blank_frame_is_black(value):
    assert not read_thermal(saved(np.full((4, 5), value))).any()


def test_8_bit_frame_keeps_its_levels_also_when_stored_as_rgb():
    levels = np.rint(30 + 60 * RAMP).astype(np.uint8)
    for stored in (levels, np.dstack([levels] * 3)):
        assert np.allclose(read_thermal(saved(stored, "PNG")), levels / 255)


@given(st.sampled_from([np.uint8, np.uint16, np.float32]).flatmap(lambda t: arrays(t, (3, 4))))
def test_normalised_frame_reads_back_the_same(values):
    plane = read_thermal(saved(values))
    assert 0 <= plane.min() <= plane.max() <= 1
    assert np.array_equal(read_thermal(saved(np.rint(255 * plane).astype(np.uint8), "PNG")), plane)


@pytest.mark.parametrize(
    ("dtype", "format"),
    [("u1", "PNG"), ("u2", "PNG"), ("f4", "TIFF"), ("f4", "PPM"), ("f8", "NPY"), ("i4", "NPY")],
)
def test_depth_keeps_its_values(dtype, format):
    values = (RAMP * (250 if dtype == "u1" else 60_000)).astype(dtype)
    depth = read_depth(saved(values, format))
    assert depth.dtype == np.float32
    assert np.array_equal(depth, values.astype(np.float32))


def test_planes_are_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    content = saved(np.rot90(COUNTS).copy(), "PNG", exif=exif)
    assert np.array_equal(read_depth(content), COUNTS)
    assert read_thermal(content).shape == COUNTS.shape


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved(np.array([[{}]], object), "NPY"), "2-D array of numbers"),
        (saved(np.zeros((4, 4, 3)), "NPY"), "2-D array of numbers"),
        (saved(RAMP, "NPY")[:-9], "truncated"),
        (saved(np.full((4, 4, 3), (200, 40, 0), np.uint8), "PNG"), "colour picture"),
        (b"MATLAB 7.3 MAT-file", "save the map as .npy"),
    ],
    ids=["pickle", "three channels", "truncated", "colourised", "matlab"],
)
def test_what_is_not_a_depth_map_is_refused(content, cause):
    with pytest.raises(ImageError, match=cause):
        read_depth(content)


def test_array_size_is_limited():
    with pytest.raises(ImageTooLarge):
        read_depth(saved(RAMP, "NPY"), max_pixels=100)


def test_real_radiometric_frame(real_data):
    plane = read_thermal(real_data / "formats/thermal/example_radiometric.tiff")
    assert (plane.shape, plane.min(), plane.max()) == ((512, 640), 0, 1)
    assert plane.std() > 0.1
