import json

import numpy as np
import pytest

from components.errors import UsageError
from components.registration import read_calibration
from components.registration.geometry import project

AFFINE = np.array([[2, 0.1, 30], [-0.1, 1.8, 12], [0, 0, 1]])
PERSPECTIVE = np.array([[2, 0.1, 30], [-0.1, 1.8, 12], [2e-4, 1e-4, 1]])
POINTS = np.array([[0, 0], [600, 10], [590, 480], [20, 500], [300, 250], [150, 90], [420, 400.0]])


def pairs(infrared, visible):
    return json.dumps({"infrared": infrared.tolist(), "visible": visible.tolist()})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (json.dumps(AFFINE.tolist()), AFFINE),
        (json.dumps({"matrix": (3 * PERSPECTIVE).tolist(), "confidence": 1}), PERSPECTIVE),
        ("matrix:\n  - [2, 0.1, 30]\n  - [-0.1, 1.8, 12]\n", AFFINE),
        (pairs(POINTS[:3], project(AFFINE, POINTS[:3])), AFFINE),
        (pairs(POINTS, project(AFFINE, POINTS)), AFFINE),
        (pairs(POINTS, project(PERSPECTIVE, POINTS)), PERSPECTIVE),
    ],
)
def test_matrices_and_points_are_read(tmp_path, text, expected):
    (tmp_path / "rig.yaml").write_text(text)
    assert read_calibration(tmp_path / "rig.yaml") == pytest.approx(expected, rel=1e-3, abs=1e-8)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "neither a matrix nor points"),
        ("matrix: [1, 2", "not JSON or YAML"),
        ("\x00", "not JSON or YAML"),
        ("matrix: [[1, 0], [0, 1]]", "shape"),
        ("matrix: [[1, 0, 0], [0, 1]]", "rows of numbers"),
        ("matrix: [[1, 0, .nan], [0, 1, 0]]", "finite"),
        ("matrix: [[1, 2, 0], [2, 4, 0], [0, 0, 1]]", "singular"),
        ("{infrared: 4, visible: 5}", r"list of \[x, y\]"),
        (pairs(POINTS[:2], POINTS[:2]), "too few"),
        (pairs(POINTS, POINTS[:5]), "7 infrared points but 5"),
        (pairs(POINTS[:, [0, 0]], POINTS), "collinear"),
        (pairs(POINTS[:4], POINTS[[0, 1, 3, 2]]), "inconsistent"),
        (pairs(POINTS, POINTS + 60 * np.eye(7)[:, [4]]), "inconsistent.* pair 5 "),
    ],
)
def test_a_bad_calibration_names_its_cause(tmp_path, text, cause):
    (tmp_path / "rig.yaml").write_text(text)
    with pytest.raises(UsageError, match=rf"rig\.yaml.*{cause}"):
        read_calibration(tmp_path / "rig.yaml")


def test_a_missing_calibration_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match="No such file"):
        read_calibration(tmp_path / "rig.yaml")
