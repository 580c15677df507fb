"""A thermal frame as a network sees it, the same in training and in use."""

from collections.abc import Sequence
from typing import Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from components.pixels import Bytes, Floats, to_bytes
from components.registration import assess, geometry, register, warp
from components.settings import Settings

Row = tuple[float, float, float]
# From infrared pixels to visible ones. Unlike an array, it can be compared and saved as JSON.
MatrixRows = tuple[Row, Row, Row]
Placement = Literal["calibrated", "aligned", "registered", "assumed", "blank", "unused"]
# The placements that a user must hear of.
DOUBTS = {
    "assumed": "its thermal frame can't be registered, so it was taken to be aligned",
    "blank": "its thermal frame is blank, so it was dehazed without one",
    "unused": "its thermal frame can't be registered, so it was dehazed without one",
}
BLANK_DEVIATION = 1.5 / 255
SURELY_ALIGNED = 0.9
MAX_ASPECT_ERROR = 0.01


class Calibration(Settings):
    """A fixed rig's registration, and the frame sizes (height, width) that it was made for."""

    matrix: MatrixRows
    visible_size: tuple[int, int]
    infrared_size: tuple[int, int]

    def matrix_for(self, visible: Sequence[int], infrared: Sequence[int]) -> MatrixRows | None:
        """For the rig's frames at any resolution. Frames of another shape are another camera's."""
        for (height, width), own in ((visible, self.visible_size), (infrared, self.infrared_size)):
            if abs(height * own[1] / (width * own[0]) - 1) > MAX_ASPECT_ERROR:
                return None
        scaled = np.matmul(resizing(self.visible_size, visible), self.matrix)
        return as_matrix(scaled @ resizing(infrared, self.infrared_size))


def as_matrix(values: ArrayLike) -> MatrixRows:
    return cast(MatrixRows, tuple(map(tuple, np.asarray(values).tolist())))


def resizing(source: Sequence[int], target: Sequence[int]) -> MatrixRows:
    """The matrix between two sizes (height, width) of one view."""
    return as_matrix(geometry.stretch((source[0], source[1]), (target[0], target[1])))


def thermal_input(infrared: Floats, matrix: MatrixRows | None, size: tuple[int, ...]) -> Bytes:
    """Height x width x 2: the registered frame, and where there is one."""
    if matrix is None or _is_blank(infrared):
        return np.zeros((size[0], size[1], 2), np.uint8)
    warped, mask = warp(infrared, np.array(matrix), (size[0], size[1]))
    return np.dstack([to_bytes(warped), mask * np.uint8(255)])


def find_placement(
    visible: Bytes, infrared: Floats, calibration: Calibration | None
) -> tuple[MatrixRows | None, Placement]:
    """Where a frame as the camera gave it lies in the visible one, and how that is known."""
    size = visible.shape[:2]
    if _is_blank(infrared):
        return None, "blank"
    if calibration and (matrix := calibration.matrix_for(size, infrared.shape)):
        return matrix, "calibrated"
    as_it_is, same_size = resizing(infrared.shape, size), infrared.shape == size
    if same_size and assess(visible, infrared, np.array(as_it_is)) >= SURELY_ALIGNED:
        return as_it_is, "aligned"
    if (fitted := register(visible, infrared).matrix) is not None:
        return as_matrix(fitted), "registered"
    # Thermal matters most in haze too dense to register in, and equal sizes mean an aligned rig.
    return (as_it_is, "assumed") if same_size else (None, "unused")


def _is_blank(infrared: Floats) -> bool:
    """A capped lens, or a camera that is recalibrating."""
    return bool(infrared.std() < BLANK_DEVIATION)
