"""Sub-pixel refinement: Newton steps on the correlation of two orientation fields."""

from collections.abc import Sequence
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from components.registration.edges import Field, Pair, interior, shared_canvas
from components.registration.geometry import Matrix, inverse, size_of, translation

type Scored = tuple[float, Matrix]

# The directions in which a fit may move, as changes to the top two rows of its matrix.
AFFINE = np.eye(6)
SIMILARITY = np.array(
    [[1, 0, 0, 0, 1, 0], [0, -1, 0, 1, 0, 0], [0, 0, 1, 0, 0, 0], [0, 0, 0, 0, 0, 1]], np.float64
)
SCALES = np.vstack([SIMILARITY, [1, 0, 0, 0, -1, 0]])
SETTLED = 0.05  # canvas pixels
LONGEST_STEP = 1.5
SMOOTHING = 1.0  # widens the peak, so that a step sees it from farther


def refine(
    pairs: Sequence[Pair], matrix: Matrix, side: int, freedom: NDArray[np.float64], steps: int = 8
) -> Scored:
    """Climb from `matrix` on a canvas of about `side` squared.

    The score is the correlation times the canvas's true side, so a small overlap counts for less.
    """
    canvas = shared_canvas(pairs[0], matrix, side)
    if canvas is None:
        return 0, matrix
    shared = interior(pairs[0].infrared.size, canvas.from_visible @ matrix, canvas.size, margin=3)
    frames = [_Frame(*canvas.edges(pair, matrix), shared) for pair in pairs]
    to_centre = translation(-canvas.size[1] / 2, -canvas.size[0] / 2)
    curvature = freedom @ np.sum([frame.curvature for frame in frames], 0) @ freedom.T
    compliance = freedom.T @ np.linalg.pinv(curvature, hermitian=True) @ freedom

    def measure(motion: NDArray[np.float64]) -> tuple[float, NDArray[np.float64], Matrix]:
        lookup = np.eye(3) + np.vstack([motion.reshape(2, 3), np.zeros(3)]) @ to_centre
        scores, slopes = zip(*(frame.compare(lookup) for frame in frames), strict=True)
        return sum(scores), np.sum(slopes, axis=0), lookup

    motion = np.zeros(6)
    score, slope, lookup = measure(motion)
    norm = sum(frame.norm for frame in frames) + 1e-6
    # Only the edges that both frames share curve the peak, so it is flatter than either's own.
    compliance /= max(score / norm, 0.1)
    for _ in range(steps):
        step = compliance @ slope
        length = float(np.linalg.norm(np.abs(step.reshape(2, 3)) @ np.abs(to_centre[:, 2])))
        if length < SETTLED:
            break
        step *= min(1, LONGEST_STEP / length)
        motion = motion + step
        score, new_slope, lookup = measure(motion)
        change, slope = slope - new_slope, new_slope
        if change @ step > 0:  # BFGS
            keep = np.eye(6) - np.outer(step, change) / (change @ step)
            compliance = keep @ compliance @ keep.T + np.outer(step, step) / (change @ step)
    refined = inverse(lookup @ canvas.from_visible) @ canvas.from_visible @ matrix
    return score / norm * (canvas.size[0] * canvas.size[1]) ** 0.5, refined


class _Frame:
    """One pair's fields on the canvas, compared only where both cameras see."""

    def __init__(self, visible: Field, infrared: Field, shared: NDArray[Any]) -> None:
        visible = cast(Field, cv2.GaussianBlur(visible, (5, 5), SMOOTHING))
        self._visible = cv2.copyTo(visible, shared)
        self._infrared = cv2.GaussianBlur(infrared, (5, 5), SMOOTHING)
        height, width = size_of(visible)
        self._x = _powers(np.repeat(np.arange(width), 2) - width / 2)
        self._y = _powers(np.arange(height) - height / 2)
        self._gradients = dx, dy = [
            cv2.copyTo(cv2.Sobel(visible, cv2.CV_32F, x, y, ksize=1, scale=0.5), shared)
            for x, y in ((1, 0), (0, 1))
        ]
        ours, theirs = cv2.norm(self._visible) + 1e-6, cv2.norm(self._infrared, mask=shared)
        xx, xy, yy = (self._moments(product)[_Y2, _X2] for product in (dx * dx, dx * dy, dy * dy))
        self.norm = ours * theirs
        self.curvature = theirs / ours * np.block([[xx, xy], [xy, yy]])
        self._own_slope = self._slope(self._visible) / ours**2

    def compare(self, lookup: Matrix) -> tuple[float, NDArray[np.float64]]:
        """The dot product with the infrared read at `lookup`, and its slope in the six terms."""
        size, flags = self._visible.shape[1::-1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        moved = cv2.warpAffine(self._infrared, lookup[:2], size, flags=flags)
        score = float(np.vdot(self._visible, moved))
        # Without the second term, even a perfect match would gain by spreading over more pixels.
        return score, self._slope(moved) - score * self._own_slope

    def _slope(self, field: NDArray[Any]) -> NDArray[np.float64]:
        return -np.concatenate([self._moments(g * field)[_Y, _X] for g in self._gradients])

    def _moments(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """Entry [j, i] is the sum of values * y**j * x**i."""
        return np.asarray(self._y.T @ values.reshape(len(values), -1) @ self._x, np.float64)


def _powers(positions: NDArray[Any]) -> NDArray[np.float32]:
    return np.vander(positions, 3, increasing=True).astype(np.float32)


# The powers of x and y in the terms (x, y, 1) of a matrix row, and in their products.
_X, _Y = np.array([1, 0, 0]), np.array([0, 1, 0])
_X2, _Y2 = np.add.outer(_X, _X), np.add.outer(_Y, _Y)
