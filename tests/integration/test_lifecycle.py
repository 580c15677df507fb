"""Models from training to the registry, with no stack running. The tests share three versions."""

import json

import mlflow
import numpy as np
import pytest

import unhaze
from components.models.configs import IPRConfig
from components.workspace import Workspace
from components.workspace.params import editing_params
from tests.support.pictures import hazed, heat, photo, random_bundle, save, write_thermal_pairs
from tests.support.workspaces import mlflow_of, tracking_uri

RETRAIN = ("retrain", "tiny.yaml", "--data", "photos")


@pytest.fixture(scope="module")
def shell(prepared, tmp_path_factory):
    shell = prepared.copy(tmp_path_factory.mktemp("lifecycle") / "work space é")
    shell.good = shell.json(*RETRAIN, "--workers", 2)
    shell.poor = shell.json(*RETRAIN, "--set", "train.steps=2")
    return shell


def champion(shell):
    return shell.json("models", "show", "tiny@champion")["version"]


def test_a_good_model_is_promoted_and_a_worse_one_is_refused(shell):
    assert (shell.good["promoted"], shell.poor["promoted"]) == (True, False)
    listed = {one["version"]: one for one in shell.json("models", "list") if one["name"] == "tiny"}
    assert (listed["1"]["aliases"], listed["2"]["aliases"]) == (["champion"], ["challenger"])
    assert "against the champion" in listed["2"]["reason"]
    assert shell.processes() == []


def test_the_run_has_its_recipe_data_code_curves_pictures_and_decision(shell):
    client, run_id = mlflow_of(shell), shell.good["run_id"]
    run = client.get_run(run_id)
    assert (run.info.status, run.data.params["train.steps"]) == ("FINISHED", "150")
    assert run.data.tags["data.version"] == shell.json("data", "versions")[0]["version"]
    assert run.data.tags["code.version"].startswith(shell("--version").stdout.strip())
    assert run.data.metrics["gate/gain"] > 3
    losses = [point.value for point in client.get_metric_history(run_id, "train/loss")]
    assert len(losses) == 150
    assert np.mean(losses[-20:]) < np.mean(losses[:20])
    assert {one.path for one in client.list_artifacts(run_id)} >= {
        "before-after.jpg",
        "recipe.yaml",
    }


def test_runs_are_listed_and_compared(shell):
    names = [run["name"] for run in shell.json("runs", "list") if run["model"] == "tiny"]
    differences = shell.json("runs", "compare", *names)["differences"]
    assert differences["train.steps"] == ["2", "150"]
    assert "optimiser.lr" not in differences


def test_evaluation_writes_a_report_in_which_names_stay_text(shell):
    for seed in (50, 51):
        save(photo(seed), shell.folder / f"pairs/clear/<b>{seed}.png")
        save(hazed(photo(seed)), shell.folder / f"pairs/hazy/<b>{seed}.png")
    result = shell.json("evaluate", "tiny@champion", "pairs", "--report", "report")
    assert result["count"] == 2
    assert result["model"]["psnr"] > result["input"]["psnr"] + 3
    page = (shell.folder / result["report"]).read_text()
    assert "&lt;b&gt;50" in page
    assert "http" not in page.split("base64")[0]
    artifacts = mlflow_of(shell).list_artifacts(shell.good["run_id"])
    assert "report-pairs.html" in {one.path for one in artifacts}


def test_plain_mlflow_loads_each_version_with_its_own_result(shell, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri(shell))
    models = [mlflow.pyfunc.load_model(f"models:/tiny/{number}") for number in (1, 2)]
    pixels = hazed(photo(7, 45, 131))
    results = [model.predict(pixels[None])[0] for model in models]
    for result, facts in zip(results, (shell.good, shell.poor), strict=True):
        np.testing.assert_array_equal(result, unhaze.load(facts["bundle"])(pixels))
    assert not np.array_equal(*results)
    np.testing.assert_array_equal(models[0].predict(pixels[None], {"strength": 0.0})[0], pixels)


def test_an_imported_fusion_model_takes_thermal_through_mlflow(shell, monkeypatch):
    random_bundle(IPRConfig(thumbnail=32)).write(shell.folder / "fused")
    shell("models", "import", "fused")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri(shell))
    image, infrared = photo(3, 150, 200), heat(photo(3, 150, 200))
    model = mlflow.pyfunc.load_model("models:/fused@challenger")
    result = model.predict({"image": image[None], "infrared": infrared[None]})[0]
    np.testing.assert_array_equal(result, unhaze.load(shell.folder / "fused")(image, infrared))


def test_a_forced_promotion_and_its_rollback_are_recorded(shell):
    assert not shell.json("models", "promote", "tiny/2")["promoted"]
    shell("models", "promote", "tiny/2", "--force")
    assert champion(shell) == "2"
    shell("models", "rollback", "tiny")
    assert champion(shell) == "1"
    tags = mlflow_of(shell).get_model_version("tiny", "2").tags
    history = [tags[key].split(":")[0] for key in sorted(tags) if key.startswith("history")]
    assert history == ["refused", "refused", "promoted", "rolled back"]


def test_a_sweep_fine_tunes_each_variant_as_a_run_of_its_own(shell):
    variants = {"still": {"optimiser.lr": 1e-9}, "wild": {"optimiser.lr": 0.3}}
    shared = {"train.init_from": "tiny/1", "train.steps": 4}
    sweep = {"recipe": "tiny.yaml", "set": shared, "variants": variants}
    (shell.folder / "rates.yaml").write_text(json.dumps(sweep))
    still, wild = shell.json("sweep", "rates.yaml", "--data", "photos")
    start = shell.json("evaluate", "tiny/1", "photos")["model"]["psnr"]
    assert wild["mean"]["psnr"] + 1 < still["mean"]["psnr"] == pytest.approx(start, abs=0.01)
    run = mlflow_of(shell).get_run(next(iter(still["runs"])))
    assert (run.data.tags["variant"], run.data.metrics["test/psnr"]) == (
        "still",
        still["mean"]["psnr"],
    )


@pytest.mark.slow
def test_a_fusion_model_is_gated_on_its_own_objective_and_keeps_its_rig(prepared, tmp_path):
    shell = prepared.copy(tmp_path / "here")
    write_thermal_pairs(shell.folder / "rig", range(10))
    shell("data", "add", "rig", "rig", "--registration", "rig")
    # A rig's usual haze is too dense to learn in so few steps.
    with editing_params(Workspace(shell.folder)) as params:
        params["datasets"]["rig"]["haze"] = {"levels": {"even": {"density": [0.9, 1.1]}}}
    settings = {"network.width": 8, "network.thumbnail": 32, "samples.crop": 64, "train.steps": 80}
    settings |= {"optimiser.lr": 3e-3, "validation.times": 1, "resources.device": "cpu"}
    settings |= {"optimiser.name": "muon", "samples.deepened_share": 0, "samples.view": [1, 1]}
    options = [f"--set={key}={value}" for key, value in settings.items()]
    result = shell.json("retrain", "ipr-fusion", "--data", "rig", "--workers", 2, *options)
    assert (result["promoted"], list(result["metrics"])) == (True, ["val_fusion_db"])
    matrix = shell.json("models", "show", "ipr-fusion@champion")["calibration"]["matrix"]
    assert matrix[0][0] == pytest.approx(1.5, abs=0.03)
    scores = shell.json("evaluate", "ipr-fusion@champion", "rig")
    assert scores["model"]["psnr"] != scores["model"]["score"] > scores["input"]["score"]
