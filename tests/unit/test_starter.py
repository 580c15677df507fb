"""How the model that ships behaves, on photos that it was not trained on."""

import subprocess
import sys

import numpy as np
import pytest
from skimage import data

import unhaze
from components.catalogue import STARTER, find_model
from components.data.layouts import scan
from components.images import read
from components.metrics import psnr
from components.recipes import Recipe, load_recipe
from components.training.tones import is_night
from tests.support.pictures import hazed, save

PHOTOS = [data.coffee(), data.astronaut(), data.stereo_motorcycle()[0]]


@pytest.fixture(scope="module")
def dehaze():
    return unhaze.load()


def test_it_is_small_and_comes_from_the_committed_recipe():
    assert sum(path.stat().st_size for path in STARTER.iterdir()) < 4e6
    recorded, committed = (
        Recipe(**find_model("starter").describe()["recipe"]),
        load_recipe("starter"),
    )
    assert recorded.model_copy(update={"resources": committed.resources}) == committed


@pytest.mark.parametrize("clear", PHOTOS)
def test_it_removes_haze_alike_at_any_density_and_spares_a_clear_photo(dehaze, clear):
    inputs = [hazed(clear, transmission) for transmission in (0.7, 0.4)]
    thin, thick = map(dehaze, inputs)
    assert psnr(thin, clear) > psnr(inputs[0], clear) + 6
    assert psnr(thin, thick) > psnr(*inputs) + 5
    assert psnr(dehaze(clear), clear) > 32


def test_nights_are_not_crushed_to_black(dehaze, real_data):
    frames = (read(scene.clear).pixels for scene in scan(real_data / "RoadScene").scenes[::2])
    black_shares = [np.mean(dehaze(one).max(2) < 8) for one in frames if is_night(one)]
    assert len(black_shares) > 20
    assert max(black_shares) < 0.05


def test_a_prediction_loads_neither_pytorch_nor_the_stack(tmp_path):
    source = save(hazed(PHOTOS[0]), tmp_path / "in.jpg")
    script = "import sys, unhaze; unhaze.predict(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, source, tmp_path / "out.jpg"], text=True
    )
    assert (tmp_path / "out.jpg").exists()
    assert not {"torch", "ray", "mlflow", "prefect", "dvc", "av"} & set(loaded.split())
