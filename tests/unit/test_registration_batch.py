import json

import numpy as np
import pytest
from PIL import Image
from skimage import data

from components.errors import UsageError
from components.pixels import resize
from components.registration.batch import align

SCENE = resize(data.coffee(), 160, 240)
THERMAL = 255 - SCENE[10:150, 20:220, 0]
TRUTH = np.array([[1, 0, 20], [0, 1, 10], [0, 0, 1]])
BLANK = np.zeros_like(THERMAL)


@pytest.fixture
def folders(tmp_path):
    def fill(**thermal_frames):
        for name, frame in thermal_frames.items():
            for folder, pixels in (("visible", SCENE), ("infrared", frame)):
                (tmp_path / folder).mkdir(exist_ok=True)
                Image.fromarray(pixels).save(tmp_path / folder / f"{name}.png")
        return tmp_path / "visible", tmp_path / "infrared", tmp_path / "out"

    return fill


def transforms(output):
    return json.loads((output / "transforms.json").read_text())


def test_a_batch_goes_on_past_refused_corrupt_and_unpaired_files(folders):
    visible, infrared, output = folders(good=THERMAL, blank=BLANK, broken=THERMAL, lonely=THERMAL)
    (infrared / "broken.png").write_bytes(b"\x89PNG")
    (infrared / "lonely.png").unlink()
    report = align(visible, infrared, output)

    assert report.refused == ["blank"]
    assert ["broken.png" in failure for failure in report.failures] == [True]
    assert [path.name for path, _ in report.unpaired] == ["lonely.png"]
    assert transforms(output).keys() == {"good", "blank"}
    assert transforms(output)["blank"] == {"matrix": None, "confidence": 0}
    assert transforms(output)["good"]["matrix"] == pytest.approx(TRUTH, abs=0.3)
    written = {path.relative_to(output).as_posix() for path in output.rglob("*.png")}
    assert written == {"warped/good.png", "masks/good.png", "overlays/good.png"}
    warped, mask = (np.asarray(Image.open(output / f / "good.png")) for f in ("warped", "masks"))
    assert np.abs(warped[10:150, 20:220].astype(int) - THERMAL).mean() < 2
    assert np.sum(mask == 255) == THERMAL.size


def test_a_refusal_removes_an_earlier_runs_pictures(folders):
    visible, infrared, output = folders(a=THERMAL)
    assert align(visible / "a.png", infrared / "a.png", output).refused == []
    assert align(*folders(a=BLANK)).refused == ["a"]
    assert not list(output.rglob("*.png"))


def test_a_rigs_matrix_serves_frames_that_could_not_be_fitted(folders):
    visible, infrared, output = folders(a=THERMAL, b=BLANK, c=THERMAL)
    (visible / "c.png").write_bytes(b"")
    report = align(visible, infrared, output, rig=True)
    assert report.fits["b"].matrix == pytest.approx(TRUTH, abs=0.3)
    assert report.fits["a"].confidence > 0.9 > report.fits["b"].confidence
    assert len(report.failures) == 1


def test_a_calibration_is_used_as_given_and_assessed(folders, tmp_path):
    calibration = tmp_path / "rig.json"
    calibration.write_text("[[1, 0, 35], [0, 1, 10]]")
    fit = align(*folders(a=THERMAL), calibration=calibration).fits["a"]
    assert fit.matrix[0, 2] == 35
    assert fit.confidence < 0.5


def test_an_input_is_never_overwritten(folders, tmp_path):
    visible, infrared, _ = folders(a=THERMAL)
    infrared = infrared.rename(tmp_path / "warped")
    with pytest.raises(UsageError, match="would be overwritten"):
        align(visible, infrared, tmp_path)
    assert np.array_equal(Image.open(infrared / "a.png"), THERMAL)


def test_wrong_arguments_are_usage_errors(folders):
    visible, infrared, output = folders(a=THERMAL)
    with pytest.raises(UsageError, match="two files or two folders"):
        align(visible, infrared / "a.png", output)
    with pytest.raises(UsageError, match="does not exist"):
        align(visible, infrared / "missing", output)
    with pytest.raises(UsageError, match="cannot be the output folder"):
        align(visible, infrared, visible / "a.png")
    with pytest.raises(UsageError, match="Choose one"):
        align(visible, infrared, output, rig=True, calibration=output)
    (infrared / "a.png").rename(infrared / "b.png")
    with pytest.raises(UsageError, match="partner"):
        align(visible, infrared, output)
