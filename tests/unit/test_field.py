import numpy as np
import pytest
import torch

from components.inference.field import WHOLE_VALUES, apply_field
from components.pixels import to_bytes

SIZES = [(1, 1), (7, 500), (301, 457), (1201, 907)]


def test_the_sizes_reach_both_ways_of_enlarging():
    assert 3 * np.prod(SIZES[-2]) < WHOLE_VALUES < np.prod(SIZES[-1])


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("channels", "parts"), [(1, 2), (3, 2), (3, 3)])
def test_a_field_is_applied_as_in_training(size, channels, parts):
    rng = np.random.default_rng(0)
    pixels, thermal = (rng.integers(0, 256, (*size, n), np.uint8) for n in (channels, 2))
    field = rng.uniform(-0.5, 1.5, (12, 12, parts * channels)).astype("f4")
    planes = torch.from_numpy(field).permute(2, 0, 1)[None]
    enlarged = torch.nn.functional.interpolate(planes, size, mode="bilinear")[0].permute(1, 2, 0)
    gain, offset, *heat = np.split(enlarged.numpy(), parts, 2)
    expected = gain * pixels / 255 + offset + sum(one * thermal[..., :1] / 255 for one in heat)
    result = apply_field(pixels, field, thermal if heat else None)
    assert np.abs(result - to_bytes(expected).reshape(result.shape).astype(int)).max() <= 1
