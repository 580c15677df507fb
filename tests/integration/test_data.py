"""Data sets and their versions, through the command line and real DVC."""

import json
import shutil
from functools import partial

import psutil
import pytest

from components.versions.remote import push
from components.workspace import Workspace
from tests.support.commands import Shell, eventually
from tests.support.pictures import photo, save, write_photos, write_thermal_pairs
from tests.support.workspaces import contents, edit_params, manifest, stamps


def test_plain_dvc_works_and_finds_nothing_to_do(shell):
    dvc = partial(shell, module="dvc")
    assert "haze@photos" in dvc("dag", "--dot").stdout
    assert "up to date" in dvc("repro").stdout
    before = contents(shell.folder / "prepared")
    dvc("push")
    shutil.rmtree(shell.folder / "prepared")
    shutil.rmtree(shell.folder / ".dvc/cache")
    dvc("pull")
    assert contents(shell.folder / "prepared") == before
    edit_params(shell, "noise: 0.015", "noise: 0.02")
    assert "haze.noise" in dvc("params", "diff").stdout


def test_new_photos_redo_nothing_and_an_old_version_comes_back(shell):
    prepared, (first,) = shell.folder / "prepared", shell.json("data", "versions")
    before, old_stamps, splits = (
        contents(prepared),
        stamps(prepared),
        manifest(shell, "photos", "split"),
    )
    write_photos(shell.folder / "photos", range(100, 110))
    (shell.folder / "photos/cut.png").write_bytes(b"\x89PNG")
    result = shell.json("data", "prepare", code=1)
    assert list(result["datasets"][0]["unreadable"]) == ["cut.png"]
    assert sum(result["datasets"][0]["scenes"].values()) == 34
    assert splits["scenes"].items() <= manifest(shell, "photos", "split")["scenes"].items()
    assert old_stamps.items() <= stamps(prepared).items()

    (prepared / "photos/index/mine.txt").write_text("unsaved")
    assert "mine.txt" in shell("data", "checkout", first["version"], code=1).stderr
    (prepared / "photos/index/mine.txt").unlink()
    shell("data", "checkout", first["version"][:8])
    assert contents(prepared) == before
    assert len(list((shell.folder / "photos").iterdir())) == 35
    assert [one["current"] for one in shell.json("data", "versions")] == [False, True]
    edit_params(shell, "seed: 0}", "seed: 0}  # edited")
    assert "since `data checkout`" in shell("train", "tiny.yaml", "--data=photos", code=2).stderr


def test_one_core_makes_the_same_bytes_as_several(shell):
    before = contents(shell.folder / "prepared")
    for folder in ("prepared", ".unhaze/cache", ".dvc/cache"):
        shutil.rmtree(shell.folder / folder)
    shell.prefix = ["taskset", "--cpu-list", str(psutil.Process().cpu_affinity()[0])]
    shell("data", "prepare")
    assert contents(shell.folder / "prepared") == before


def test_a_doubtful_fit_is_left_out_and_new_haze_does_not_redo_registration(shell):
    write_thermal_pairs(shell.folder / "rig", range(5))
    save(photo(99, 90, 120), shell.folder / "rig/infrared/4.png")
    shell("data", "remove", "photos")
    assert shell.json("data", "add", "rig", "rig")["layout"] == "thermal"
    (result,) = shell.json("data", "prepare")["datasets"]
    assert (result["unregistered"], sum(result["scenes"].values())) == (["4"], 4)
    edit_params(shell, "noise: 0.015", "noise: 0.02")
    output = shell("repro", module="dvc").stdout
    assert [line for line in output.splitlines() if line.startswith("> ")] == [
        "> unhaze stage haze rig"
    ]


def test_a_killed_prepare_leaves_no_version_and_no_process(shell):
    write_photos(shell.folder / "photos", range(100, 400))
    with shell.background("data", "prepare") as process:
        eventually(lambda: shell.processes("stage split"), pause=0.02)
        process.kill()
    eventually(lambda: not shell.processes(), 20)
    assert len(shell.json("data", "versions")) == 1
    assert shell.json("evaluate", "dcp", "photos")["count"] < 24
    assert sum(shell.json("data", "prepare")["datasets"][0]["scenes"].values()) == 324


def test_align_writes_transforms_and_fails_for_a_refused_pair(tmp_path):
    shell = Shell(tmp_path)
    write_thermal_pairs(tmp_path, range(2))
    save(photo(99, 90, 120), tmp_path / "infrared/1.png")
    shell("align", "visible", "infrared", "-o", "out", code=1)
    fits = json.loads((tmp_path / "out/transforms.json").read_text())
    assert fits["0"]["matrix"][0][0] == pytest.approx(1.5, abs=0.03)
    assert fits["1"]["matrix"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data", "add", "a;b", "photos"], "can't name a data set"),
        (["data", "add", "more", "nowhere"], "nowhere"),
        (["data", "checkout", "v9"], "not a data version"),
        (["retrain", "swift-cpu", "--data", "phots"], "It has: photos"),
        (["train", "swift-cpu", "--data", "photos", "--set", "train.step=1"], "did you mean"),
        (["predict", "photos", "-o", "out", "--model", "nope"], "no model 'nope'"),
        (["serve", "dcp", "--host", "0.0.0.0"], "UNHAZE_TOKEN"),
    ],
)
def test_a_mistake_gets_one_line(prepared, arguments, message):
    (line,) = prepared(*arguments, code=2).stderr.splitlines()
    assert message in line


def test_restoring_never_changes_a_remote_or_clears_the_data(shell, tmp_path):
    (first,), remote = shell.json("data", "versions"), tmp_path / "remote"
    remote.mkdir()
    assert (
        "empty folder"
        in shell("data", "restore", first["version"], "--remote", remote, code=2).stderr
    )
    edit_params(shell, "noise: 0.015", "noise: 0.02")
    # A score is never of other settings than those in params.yaml.
    shell("evaluate", "dcp", "photos")
    second, _ = shell.json("data", "versions")
    shell("init", "--remote", remote)
    push(Workspace(shell.folder), every_version=False)

    other = Shell(tmp_path / "other")
    other("data", "restore", second["version"], "--remote", remote)
    assert "lacks files" in other("data", "restore", first["version"], code=1).stderr
    assert contents(other.folder / "prepared") == contents(shell.folder / "prepared")
    other("data", "checkout", second["version"])


def test_a_version_made_after_a_set_was_removed_restores_elsewhere(shell, tmp_path):
    write_photos(shell.folder / "few", range(40, 44))
    shell("data", "add", "few", "few")
    shell("data", "remove", "photos")
    shell("data", "prepare")
    shell("init", "--remote", tmp_path / "remote")
    shell("data", "push")
    other, latest = Shell(tmp_path / "other"), shell.json("data", "versions")[0]["version"]
    other("data", "restore", latest, "--remote", tmp_path / "remote")
    assert manifest(other, "few", "split") == manifest(shell, "few", "split")


def test_a_scene_whose_depth_is_unusable_is_named_and_not_scored(tmp_path):
    for seed in (1, 2):
        save(photo(seed), tmp_path / f"set/clear/{seed}.png")
        save(photo(seed)[..., 0] // 2 * (seed - 1), tmp_path / f"set/depth/{seed}.png")
    result = Shell(tmp_path).json("evaluate", "dcp", "set", code=1)
    assert (list(result["failed"]), result["count"]) == (["1"], 3)
