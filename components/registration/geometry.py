"""3x3 transforms between pixel grids, whose centres are at whole numbers from 0."""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

type Matrix = NDArray[np.float64]
type Size = tuple[int, int]  # height, width


def size_of(image: NDArray[Any]) -> Size:
    return image.shape[0], image.shape[1]


def translation(x: float, y: float) -> Matrix:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def linear(scale: float, degrees: float = 0, aspect: float = 1) -> Matrix:
    """A rotation after a scaling whose x factor is `aspect` times its y factor."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    rotation = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]], np.float64)
    scaling: Matrix = np.diag([scale * aspect**0.5, scale / aspect**0.5, 1])
    return cast(Matrix, rotation @ scaling)


def centred(matrix: Matrix, source: Size, target: Size) -> Matrix:
    """`matrix` with the origins of both grids at their centres."""
    leave = translation(-(source[1] - 1) / 2, -(source[0] - 1) / 2)
    return cast(Matrix, translation((target[1] - 1) / 2, (target[0] - 1) / 2) @ matrix @ leave)


def stretch(source: Size, target: Size) -> Matrix:
    """What resizing a whole frame does."""
    return centred(np.diag([target[1] / source[1], target[0] / source[0], 1]), source, target)


def project(matrix: Matrix, points: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(cv2.perspectiveTransform(points[None], matrix)[0], np.float64)


def corners(size: Size) -> NDArray[np.float64]:
    bottom, right = size[0] - 1, size[1] - 1
    return np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]], np.float64)


def corner_distance(first: Matrix, second: Matrix, source: Size) -> float:
    """The mean distance between where two transforms put the corners of a frame."""
    gaps = project(first, corners(source)) - project(second, corners(source))
    return float(np.linalg.norm(gaps, axis=1).mean())


def magnification(matrix: Matrix, source: Size) -> tuple[float, float]:
    """Target pixels per source pixel along the source's x and y, at its centre."""
    steps = np.array([[0, 0], [1, 0], [0, 1]]) + np.array(source[::-1]) / 2
    centre, right, below = project(matrix, steps)
    return float(np.linalg.norm(right - centre)), float(np.linalg.norm(below - centre))


def coverage(source: Size, matrix: Matrix, target: Size) -> NDArray[np.bool_]:
    """The target pixels on which the source frame falls."""
    ones = np.ones(source, np.uint8)
    return np.asarray(cv2.warpPerspective(ones, matrix, target[::-1], flags=cv2.INTER_NEAREST)) > 0


def nearest_similarity(matrix: Matrix, source: Size) -> Matrix:
    """An affine `matrix` without its shear and unequal scales; the centre maps as before."""
    (a, b), (c, d) = matrix[:2, :2]
    similar: Matrix = np.array([[a + d, b - c, 0], [c - b, a + d, 0], [0, 0, 2]]) / 2
    centre = corners(source)[2:3] / 2
    shift = project(matrix, centre) - project(similar, centre)
    return cast(Matrix, translation(*shift[0]) @ similar)


def inverse(matrix: Matrix) -> Matrix:
    return np.asarray(cv2.invert(matrix)[1], np.float64)
