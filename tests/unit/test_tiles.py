import numpy as np
import pytest

from components.errors import UsageError
from components.inference import tiles
from components.inference.runtimes import torch_runtime
from components.metrics import psnr
from components.models.configs import FFAConfig
from tests.support.pictures import hazed, photo, random_network

CONFIG = FFAConfig(width=16, blocks=2)
ROOM = 90_000


@pytest.fixture
def runtime():
    network = random_network(CONFIG, seed=1)
    # Trained gates swing with the picture; new ones hardly do.
    for name, parameter in network.named_parameters():
        parameter.data *= 5 if "channel_gate" in name or "group_gate" in name else 1
    return torch_runtime(network.graph())


def leave_room(monkeypatch, pixels):
    needed = tiles.FIXED_BYTES + tiles.BYTES_PER_PICTURE_PIXEL * pixels[..., 0].size
    budget = needed + ROOM * tiles.BYTES_PER_FEATURE * CONFIG.width
    monkeypatch.setenv(tiles.BUDGET_VARIABLE, str(budget / 1e9))


def test_tiles_share_the_whole_pictures_tone(runtime, monkeypatch):
    pixels = hazed(photo(0, 500, 640))
    pixels[250:] //= 4
    whole = tiles.dehaze_in_tiles(runtime, CONFIG, pixels)
    apart = np.vstack([tiles.dehaze_in_tiles(runtime, CONFIG, one) for one in np.split(pixels, 2)])
    leave_room(monkeypatch, pixels)
    assert psnr(tiles.dehaze_in_tiles(runtime, CONFIG, pixels), whole) > 45 > psnr(apart, whole)


@pytest.mark.parametrize("size", [(1, 200_000), (200_000, 1), (150, 2000), (2001, 155), (701, 703)])
def test_every_pixel_is_done_within_the_budget(size, monkeypatch):
    def inverted(image, means):
        assert image[..., 0].size <= ROOM
        return 1 - image, means

    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    leave_room(monkeypatch, pixels)
    np.testing.assert_array_equal(tiles.dehaze_in_tiles(inverted, CONFIG, pixels), 255 - pixels)


@pytest.mark.parametrize(("budget", "message"), [("0.1", "or more"), ("lots", "gigabytes")])
def test_a_useless_budget_is_refused(runtime, monkeypatch, budget, message):
    monkeypatch.setenv(tiles.BUDGET_VARIABLE, budget)
    with pytest.raises(UsageError, match=message):
        tiles.dehaze_in_tiles(runtime, CONFIG, photo(0))
