"""What users have stored still opens. The files were written by the release that set format 1."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from components.bundles.packing import check_parity
from components.catalogue import find_model
from components.data.sources import default_haze
from components.files import fingerprint
from components.recipes import Recipe, load_recipe
from components.training.checkpoints import Checkpoints
from components.training.plan import Plan
from components.training.trainer import Pretrained, Trainer

STORED = Path(__file__).parents[1] / "stored/format-1"


@pytest.fixture
def bundle():
    return find_model(str(STORED / "bundle")).bundle


def test_a_bundles_weights_mean_what_its_graph_does(bundle):
    assert check_parity(bundle) < 1e-4


def test_training_goes_on_from_a_checkpoint(bundle):
    trainer = Trainer(Recipe(**bundle.description.recipe), Pretrained(), torch.device("cpu"))
    trainer.load_state_dict(Checkpoints(str(STORED / "checkpoints")).latest())
    clear = torch.full((2, 32, 32, 3), 60, dtype=torch.uint8)
    assert trainer.train_on({"clear": clear, "hazy": clear + 90})["loss"].isfinite()
    assert trainer.step == 4


@pytest.mark.parametrize(
    ("recipe", "digest"),
    [
        ("carl", "5ebadfdd60884c1faba73053ed3b04a0"),
        ("swift-cpu", "502d8848f109d00d97b52f81bf4d9541"),
        ("ipr-cpu", "bb0d034d1e7d0fbdd2b603ea3ea3f0b4"),
    ],
)
def test_an_unfinished_run_is_recognised(recipe, digest):
    plan = Plan("model", load_recipe(recipe), SimpleNamespace(name="data"), None, None)
    assert plan.recipe_tags["recipe.digest"] == digest


def test_prepared_haze_keeps_its_key():
    assert (
        fingerprint(default_haze("thermal").model_dump_json()) == "e4a84cdfa8d1ccdbb5ea23bd07e68a8f"
    )
