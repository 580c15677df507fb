"""A GPU gives what the CPU gives."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from components.catalogue import find_model
from components.inference.model import Model
from components.metrics import psnr
from components.models.configs import FFAConfig, IPRConfig
from tests.support.pictures import hazed, heat, photo, random_bundle, small_dataset
from tests.support.training import EXACT, Observer, momenta, run, tiny_recipe

pytestmark = pytest.mark.gpu
SMALL_FFA = {"network": {"name": "ffa", "blocks": 2}, "network.width": 16}
NETWORKS = {"ffa": FFAConfig(width=16, blocks=2), "ipr": IPRConfig(thumbnail=64)}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return small_dataset(tmp_path_factory.mktemp("data"))


@pytest.mark.parametrize("name", ["starter", *NETWORKS])
def test_a_run_of_pictures_from_several_threads(name):
    model = Model.of(random_bundle(NETWORKS[name])) if name in NETWORKS else find_model(name)
    scenes = [photo(seed, *size) for size in [(72, 96), (90, 61)] for seed in range(8)]
    pictures = [hazed(one) for one in scenes]
    frames = [np.dstack([heat(one), np.full(one.shape[:2], 255, np.uint8)]) for one in scenes]
    with ThreadPoolExecutor(3) as pool:
        on_cpu, on_gpu = (
            list(pool.map(model.load(device).restore, pictures, frames))
            for device in ("cpu", "gpu")
        )
    for expected, result in zip(on_cpu, on_gpu, strict=True):
        np.testing.assert_allclose(result.astype(int), expected, atol=1, rtol=0)


@pytest.mark.parametrize(
    ("base", "changes"),
    [("swift-cpu", {"network.decast": True}), ("ipr-cpu", {}), ("swift-cpu", SMALL_FFA)],
    ids=["swift", "ipr", "ffa"],
)
def test_a_run_that_moves_to_a_gpu_takes_the_same_steps(data, tmp_path, base, changes):
    recipe = tiny_recipe(base, **EXACT, **changes)
    whole = run(recipe, data, tmp_path / "whole").state_dict()
    run(recipe, data, tmp_path / "moved", Observer(stop_at=1))
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        moved = run(recipe, data, tmp_path / "moved", device="cuda").state_dict()
    assert (momenta(moved) - momenta(whole)).norm() < 0.01 * momenta(whole).norm()
    for role in ("student", "teacher"):
        torch.testing.assert_close(moved[role], whole[role], atol=2e-4, rtol=0, check_device=False)


@pytest.mark.parametrize("precision", ["auto", "fp16"])
def test_training_in_mixed_precision_learns_to_dehaze(data, tmp_path, precision):
    recipe = tiny_recipe(steps=80, **{"resources.precision": precision})
    trainer = run(recipe, data, tmp_path, device="cuda")
    assert trainer.best.score > 3 + max(psnr(*case.load()[:2]) for case in data.val)
