"""The user's own calibration: a matrix, or point pairs to fit one to."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from components.errors import UsageError
from components.registration.geometry import Matrix, project

POINTS_FOR_PERSPECTIVE = 6  # with fewer, a homography would absorb a misplaced point unnoticed
TOLERANCE = 0.015  # of the distance that the visible points span
LEAST_TOLERANCE = 3.0  # visible pixels
FORMS = "Give `matrix` (3x3 or 2x3), or `infrared` and `visible`, each a list of [x, y]"


def read_calibration(path: Path) -> Matrix:
    """The transform from infrared to visible pixels that a JSON or YAML file describes."""
    try:
        return _transform(YAML(typ="safe").load(path))
    except OSError as error:
        raise UsageError(f"Cannot read the calibration {path}: {error.strerror}.") from error
    except YAMLError as error:
        cause = str(getattr(error, "problem", error)).splitlines()[0]
        raise UsageError(f"The calibration {path} is not JSON or YAML: {cause}.") from error
    except ValueError as error:
        raise UsageError(f"The calibration {path} is unusable: {error}.") from error


def _transform(content: object) -> Matrix:
    match content:
        case {"matrix": rows} | ([*_] as rows):
            return _checked(_numbers(rows, "the matrix"))
        case {"infrared": infrared, "visible": visible}:
            return _checked(_fitted(_points(infrared, "infrared"), _points(visible, "visible")))
    raise ValueError(f"it holds neither a matrix nor points. {FORMS}")


def _numbers(rows: object, what: str) -> NDArray[np.float64]:
    try:
        table = np.array(rows, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be rows of numbers, all of one length") from error
    if not np.isfinite(table).all():
        raise ValueError(f"{what} must hold finite numbers only")
    return table


def _checked(matrix: Matrix) -> Matrix:
    if matrix.shape == (2, 3):
        matrix = np.vstack([matrix, [0, 0, 1]])
    if matrix.shape != (3, 3):
        raise ValueError(f"the matrix has shape {matrix.shape}. {FORMS}")
    if matrix[2, 2] == 0 or np.linalg.matrix_rank(matrix) < 3 or _flat(matrix[:2, :2], 1e-4):
        raise ValueError("the matrix is singular, so it would flatten the frame to a line")
    return np.asarray(matrix / matrix[2, 2], np.float64)


def _flat(vectors: NDArray[np.float64], ratio: float) -> bool:
    longest, shortest = np.linalg.svd(vectors, compute_uv=False)
    return bool(shortest <= ratio * longest)


def _points(rows: object, camera: str) -> NDArray[np.float64]:
    points = _numbers(rows, f"the {camera} points")
    if points.size and points.shape[1:] != (2,):
        raise ValueError(f"the {camera} points must be a list of [x, y]")
    if len(points) < 3:
        raise ValueError(f"too few {camera} points: {len(points)}, and at least 3 are needed")
    if _flat(points - points.mean(axis=0), 0.02):
        raise ValueError(f"the {camera} points are collinear. Spread them over the frame")
    return points


def _fitted(infrared: NDArray[np.float64], visible: NDArray[np.float64]) -> Matrix:
    """Affine, unless there are points enough to show that the rig has perspective."""
    if len(infrared) != len(visible):
        raise ValueError(f"it has {len(infrared)} infrared points but {len(visible)} visible ones")

    def misses(matrix: Matrix) -> NDArray[np.float64]:
        return np.asarray(np.linalg.norm(project(matrix, infrared) - visible, axis=1), np.float64)

    rows = np.linalg.lstsq(np.column_stack([infrared, np.ones(len(infrared))]), visible)[0].T
    matrix = np.vstack([rows, [0, 0, 1]])
    if len(infrared) >= POINTS_FOR_PERSPECTIVE and misses(matrix).max() > 1:
        homography = cv2.findHomography(infrared, visible)[0]
        if homography is not None:
            perspective = np.asarray(homography, np.float64)
            if misses(perspective).max() < misses(matrix).max() / 3:
                matrix = perspective
    tolerance = max(LEAST_TOLERANCE, TOLERANCE * float(np.linalg.norm(np.ptp(visible, axis=0))))
    errors = misses(matrix)
    if errors.max() > tolerance:
        raise ValueError(
            f"the points are inconsistent: the best fit misses pair {errors.argmax() + 1} by "
            f"{errors.max():.0f} px. Check them, and that both lists are in one order"
        )
    return matrix
