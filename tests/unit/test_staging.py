import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from components.training.staging import staged
from components.training.tones import black_level, is_night, punchy
from tests.support.pictures import photo


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.integers(16, 70), st.sampled_from([None, 0, 255]))
def test_any_photo_can_be_staged(seed, side, blank):
    pixels = photo(seed, side, side) if blank is None else np.full((side, side, 3), blank, np.uint8)
    picture, depth = staged(pixels, lambda: pixels, np.random.default_rng(seed))
    assert (picture.shape, picture.dtype, depth.dtype) == (pixels.shape, np.uint8, np.float32)
    assert 0 <= depth.min() < depth.max() <= 2


def test_a_punchy_picture_has_true_blacks_and_a_glowing_night_is_told_from_a_dark_photo():
    glowing = photo(0) // 3 + 40
    assert is_night(glowing)
    assert not is_night(photo(0) // 3)
    assert black_level(punchy(glowing, np.random.default_rng(0))) == 0
