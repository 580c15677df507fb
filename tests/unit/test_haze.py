import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.data.sources import default_haze
from components.haze.depth import measured_depth, plausible_depth
from components.haze.fog import imgaug_fog
from components.haze.scattering import scatter
from components.haze.settings import Level
from components.haze.synthesis import Weather
from components.metrics import psnr
from components.pixels import to_floats
from tests.support.pictures import photo

SETTINGS = default_haze("thermal")


def weather(seed, clear, depth=None, **changes):
    return Weather.over(
        clear, depth, SETTINGS.model_copy(update=changes), np.random.default_rng(seed)
    )


def test_the_scattering_model():
    image, transmission = np.full((2, 2, 3), 0.2, "f4"), np.full((2, 2), 0.25, "f4")
    np.testing.assert_allclose(
        scatter(image, transmission, [1, 0.8, 0.6])[0, 0], [0.8, 0.65, 0.5], 1e-6
    )


def test_fine_haze_is_blue_where_thin_and_white_where_thick():
    transmission = np.array([[1, 0.5, 1e-4]], "f4")
    clear, thin, thick = scatter(np.zeros((1, 3, 3), "f4"), transmission, 1, angstrom=1)[0]
    np.testing.assert_allclose(thin, [0.46, 0.5, 0.565], atol=1e-3)
    np.testing.assert_allclose([clear, thick], [[0] * 3, [1] * 3], atol=1e-3)


@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 40))
def test_haze_is_seeded_and_fits_any_size(seed, height, width):
    clear = photo(seed, height, width)
    first, second = (weather(seed, clear).draw() for _ in range(2))
    assert (first.shape, first.dtype) == (clear.shape, np.uint8)
    np.testing.assert_array_equal(first, second)
    depth = plausible_depth(to_floats(clear), np.random.default_rng(seed))
    assert 0 <= depth.min() <= depth.max() <= 1


def test_denser_levels_hide_more():
    clear, levels = photo(0), [SETTINGS.levels[name] for name in ("light", "medium", "dense")]
    scores = [
        np.mean([psnr(weather(n, clear).draw(one), clear) for n in range(8)]) for one in levels
    ]
    assert scores[0] > scores[1] + 1 > scores[2] + 2


def test_distance_haze_spares_the_nearest_point_and_is_as_bright_as_the_sky():
    depth = np.linspace(1, 0.4, 40, dtype="f4")[:, None].repeat(8, 1)
    clear = np.where(depth > 0.8, 170, 20).astype(np.uint8)[..., None].repeat(3, 2)
    plain = {"noise": 0, "tint": 0, "jpeg_share": 0, "patchy_share": 0}
    hazy = weather(0, clear, depth, **plain).draw(Level(model="distance", density=(3, 3)))
    assert (hazy[0, 0, 0], hazy[-1, 0, 0]) == (170, 20)
    assert hazy[16, 0, 0] > 100


def test_real_depth_decides_the_transmission():
    depth = np.tile(np.array([0.1, 1], "f4"), (4, 1))
    plain = {"noise": 0, "tint": 0, "jpeg_share": 0, "patchy_share": 0, "airlight": (1, 1)}
    hazy = weather(0, np.zeros((4, 2, 3), np.uint8), depth, even_share=0, **plain).draw(
        Level(density=(2, 2))
    )
    np.testing.assert_allclose(hazy[..., 0] / 255, 1 - np.exp(-2 * depth), atol=1 / 255)


def test_disparity_is_inverted_and_its_holes_are_filled():
    depth = measured_depth(np.array([[10, 10, 0, 0, 40, 40]], "f4"), disparity=True)
    np.testing.assert_allclose(depth, [[1, 1, 1, 0.25, 0.25, 0.25]])


@given(st.integers(0, 1000))
def test_fog_has_imgaugs_opacity(seed):
    black, white = (
        imgaug_fog(np.full((20, 30, 3), v, "f4"), np.random.default_rng(seed)) for v in (0, 1)
    )
    opacity = 1 - (white - black)
    assert 0.7**0.9 * 0.4 - 1e-3 <= opacity.min() <= opacity.max() <= 1 + 1e-6
    assert (black / opacity).mean() == pytest.approx(237.5 / 255, abs=21 / 255)
