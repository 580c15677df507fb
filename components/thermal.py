"""A thermal frame as a network sees it, the same in training and in use."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from components.pixels import Bytes, Floats, to_bytes
from components.registration import geometry, warp
from components.settings import Settings

Row = tuple[float, float, float]
# From infrared pixels to visible ones.
Matrix = tuple[Row, Row, Row]


class Calibration(Settings):
    """A fixed rig's registration, and the frame sizes (height, width) that it was made for."""

    matrix: Matrix
    visible_size: tuple[int, int]
    infrared_size: tuple[int, int]


def as_matrix(values: ArrayLike) -> Matrix:
    return cast(Matrix, tuple(map(tuple, np.asarray(values).tolist())))


def stretch(source: Sequence[int], target: Sequence[int]) -> Matrix:
    """The matrix between two sizes (height, width) of one view."""
    return as_matrix(geometry.stretch((source[0], source[1]), (target[0], target[1])))


def thermal_input(infrared: Floats, matrix: Matrix, size: tuple[int, ...]) -> Bytes:
    """Height x width x 2: the registered frame, and where there is one."""
    warped, mask = warp(infrared, np.array(matrix), (size[0], size[1]))
    return to_bytes(np.dstack([warped * mask, mask]).astype(np.float32))
