"""Networks from the Hugging Face hub."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from skimage import data

import unhaze
from components.errors import UnhazeError
from components.hub import find_weights
from components.losses.extractor import create_extractor, read_extractor_weights
from components.metrics.fid import NETWORK
from components.metrics.inception import SIDE, Inception
from components.pixels import resize, to_floats
from tests.support.commands import require
from tests.support.pictures import hazed, photo, save
from tests.support.workspaces import mlflow_of

pytestmark = pytest.mark.slow
CATS, ESPRESSO = range(281, 286), 967


def from_hub(name):
    try:
        return find_weights(name)
    except UnhazeError:
        return require(f"{name} from the hub", None)


def cat_and_coffee(side):
    pictures = np.stack(
        [to_floats(resize(one, side, side)) for one in (data.chelsea(), data.coffee())]
    )
    return torch.from_numpy(pictures).permute(0, 3, 1, 2)


def assert_recognises(features, weights):
    cat, coffee = (features @ weights["fc.weight"].T + weights["fc.bias"]).argmax(1).tolist()
    assert (cat in CATS, coffee) == (True, ESPRESSO)


def test_inception_knows_a_cat_and_a_coffee():
    weights = load_file(from_hub(NETWORK))
    assert_recognises(Inception(weights)(cat_and_coffee(SIDE)), weights)


def test_resnet_knows_them_too():
    path = from_hub("timm/resnet18.a1_in1k")
    features = create_extractor(read_extractor_weights(path))((cat_and_coffee(224) - 0.45) / 0.225)
    assert_recognises(features[-1].mean((2, 3)), load_file(path))


def test_fid_grows_with_damage_and_warns_of_a_small_sample(tmp_path):
    from_hub(NETWORK)
    for name, transmission in {"light": 0.7, "dense": 0.02}.items():
        for seed in range(3):
            save(photo(seed), tmp_path / name / f"clear/{seed}.png")
            save(hazed(photo(seed), transmission), tmp_path / name / f"hazy/{seed}.png")
    light, dense = (
        unhaze.evaluate("dcp", tmp_path / name, fid=True) for name in ("light", "dense")
    )
    assert 0 < light["fid"] < dense["fid"]
    assert "too few" in light["fid_note"]


def test_ffa_net_with_the_teacher_and_carl_on_vgg16_learns_in_the_flow(shell):
    from_hub("timm/vgg16.tv_in1k")
    short = ["--set", "network.blocks=2", "--set", "train.steps=40", "--set", "optimiser.lr=5e-4"]
    result = shell.json("retrain", "carl-cpu", "--data", "photos", "--workers", 2, *short)
    for term in ("loss", "l1", "contrast"):
        history = mlflow_of(shell).get_metric_history(result["run_id"], f"train/{term}")
        values = [point.value for point in history]
        assert np.mean(values[-10:]) < np.mean(values[:10])
