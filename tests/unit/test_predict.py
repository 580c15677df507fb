import cv2
import numpy as np
import pytest
from PIL import Image

import unhaze
from components.errors import UsageError
from components.inference.model import Model
from components.metrics import psnr
from components.models.configs import FFAConfig, IPRConfig, SwiftConfig
from components.thermal import Calibration, find_placement, resizing, thermal_input
from tests.support.pictures import hazed, heat, photo, random_bundle, save, write_thermal_pairs

VISIBLE = photo(3, 150, 200)
HEAT = heat(VISIBLE).astype(np.float32) / 255


@pytest.fixture(scope="module")
def fusion(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "fusion"
    random_bundle(IPRConfig(thumbnail=32)).write(folder)
    return folder


def place_thermal(visible, infrared, calibration):
    matrix, placement = find_placement(visible, infrared, calibration)
    return thermal_input(infrared, matrix, visible.shape), placement


@pytest.mark.parametrize("config", [SwiftConfig(width=8), FFAConfig(width=16, blocks=1)])
def test_strength_scales_the_change(config):
    dehaze, pixels = Model.of(random_bundle(config)).load(), hazed(VISIBLE) // 2 + 40
    none, half, full = (dehaze.at(share)(pixels).astype(float) - pixels for share in (0, 0.5, 1))
    assert not none.any()
    assert np.abs(half - full / 2).max() <= 1 < np.abs(full).mean()


@pytest.mark.parametrize("strength", [-0.1, 2.1, float("nan")])
def test_a_strength_out_of_range_is_refused(strength):
    with pytest.raises(UsageError, match="from 0 to 2"):
        unhaze.load("dcp", strength=strength)


def test_a_folder_keeps_its_names_and_formats_and_a_bad_file_stops_nothing(tmp_path):
    for name in ("a.JPG", "sub dir/é.webp", "b.png"):
        save(hazed(photo(0, 33, 47)), tmp_path / "in" / name)
    (tmp_path / "in/cut.png").write_bytes((tmp_path / "in/b.png").read_bytes()[:200])
    result = unhaze.predict(tmp_path / "in", tmp_path / "out", "dcp")
    assert list(result.failed) == [str(tmp_path / "in/cut.png")]
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert {path.name: Image.open(path).format for path in files} == {
        "a.JPG": "JPEG",
        "é.webp": "WEBP",
        "b.png": "PNG",
    }


@pytest.mark.parametrize(
    ("inputs", "output", "message"),
    [
        (["one/a.png"], "one/a.png", "never overwritten"),
        (["one"], "one", "holds images"),
        (["one/a.png"], "link", "never overwritten"),
        (["one", "two"], "out", "would both become"),
        (["missing.png"], "out", "does not exist"),
    ],
)
def test_an_unsafe_plan_writes_nothing(tmp_path, inputs, output, message):
    before = [save(photo(0), tmp_path / name / "a.png").read_bytes() for name in ("one", "two")]
    (tmp_path / "link").symlink_to("one")
    with pytest.raises(UsageError, match=message):
        unhaze.predict([tmp_path / name for name in inputs], tmp_path / output, "dcp")
    assert [path.read_bytes() for path in tmp_path.rglob("*.png")] == before


@pytest.mark.parametrize("model", ["dcp", "starter"])
@pytest.mark.parametrize("size", [(1, 1), (1, 500), (301, 2), (97, 131)])
def test_any_size_comes_back(model, size):
    assert unhaze.load(model)(photo(0, *size)).shape == (*size, 3)


def test_every_real_format_is_dehazed_or_named(real_data, tmp_path):
    result = unhaze.predict(real_data / "formats", tmp_path, "dcp")
    assert len(result.written) > 10 * len(result.failed)
    assert sum(path.is_file() for path in tmp_path.rglob("*")) == len(result.written)


def test_thermal_folders_pair_by_name_and_a_missing_frame_is_named(fusion, tmp_path):
    write_thermal_pairs(tmp_path, [1, 2])
    (tmp_path / "infrared/2.png").unlink()
    result = unhaze.predict(
        tmp_path / "visible", tmp_path / "out", fusion, infrared=tmp_path / "infrared"
    )
    assert (result.written, result.doubtful) == ([tmp_path / "out/1.png"], {})
    assert "needs an infrared frame" in result.failed[str(tmp_path / "visible/2.png")]
    with pytest.raises(UsageError, match="--ir"):
        unhaze.predict(tmp_path / "visible", tmp_path / "out", fusion)


def test_a_blank_frame_is_reported_and_its_level_does_not_matter(fusion):
    dehaze = unhaze.load(fusion)
    with pytest.warns(UserWarning, match="blank"):
        dark, light = (dehaze(VISIBLE, np.full((60, 80), v, np.uint8)) for v in (0, 200))
    np.testing.assert_array_equal(dark, light)
    assert not np.array_equal(dark, dehaze(VISIBLE, heat(VISIBLE)))


def test_a_frame_of_another_size_and_view_is_registered():
    thermal, placement = place_thermal(VISIBLE, cv2.resize(HEAT[15:-15, 20:-20], (120, 90)), None)
    assert placement == "registered"
    assert (thermal[75, 100, 1], thermal[5, 5, 1]) == (255, 0)
    assert psnr(thermal[20:-20, 25:-25, 0].copy(), heat(VISIBLE)[20:-20, 25:-25].copy()) > 22


def test_a_rigs_calibration_serves_in_any_weather_and_at_any_resolution():
    sizes = {"visible_size": (300, 400), "infrared_size": (75, 100)}
    rig = Calibration(matrix=resizing((75, 100), (300, 400)), **sizes)
    thermal, placement = place_thermal(np.full_like(VISIBLE, 200), HEAT, rig)
    assert placement == "calibrated"
    np.testing.assert_array_equal(thermal[..., 0], heat(VISIBLE))


def test_a_frame_that_cannot_be_registered_is_not_used():
    thermal, placement = place_thermal(np.full_like(VISIBLE, 200), HEAT[:90, :120], None)
    assert (placement, thermal.any()) == ("unused", False)
