"""How sure a fit is: how far its correlation stands above that of wrong shifts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from components.registration.edges import Pair, correlation, shared_canvas, spectra
from components.registration.geometry import Matrix, centred, inverse, linear, translation

TRUSTED = 0.5
TRUSTED_PROMINENCE = 7.0  # the best fit between unrelated scenes rarely reaches it
SIDE = 240
NEAREST_WRONG, FARTHEST_WRONG = 4, 48  # shifts, in canvas pixels
OTHER_POSES = [linear(1, turn) for turn in (-6, -3, 3, 6)] + [
    linear(1.05**step) for step in (-2, -1, 1, 2)
]


class Verdict(NamedTuple):
    confidence: float
    better: Matrix | None = None  # a transform nearby that correlates more


def judge(pairs: Sequence[Pair], matrix: Matrix) -> Verdict:
    """Rate the correlation within a pixel of `matrix` by its root mean square at wrong shifts."""
    canvas = shared_canvas(pairs[0], matrix, SIDE)
    if canvas is None:
        return Verdict(0.0)
    size = cv2.getOptimalDFTSize(canvas.size[0]), cv2.getOptimalDFTSize(canvas.size[1])
    visible, infrared = zip(*(canvas.edges(pair, matrix) for pair in pairs), strict=True)
    reach = min(FARTHEST_WRONG, min(size) // 2 - 1)
    shifts = np.arange(-reach, reach + 1)
    scene = spectra(visible, size)

    def correlated(pose: Matrix) -> NDArray[Any]:
        posed = (cv2.warpAffine(field, pose[:2], canvas.size[::-1]) for field in infrared)
        return correlation(scene, spectra(posed, size))[np.ix_(shifts, shifts)]

    surface = correlated(np.eye(3))
    distance = np.hypot(*np.meshgrid(shifts, shifts))
    peak = float(surface[distance < 2].max())
    if peak <= 0:
        return Verdict(0.0)
    chance = float(np.sqrt(np.mean(surface[distance > NEAREST_WRONG] ** 2))) + 1e-3
    # Long edges keep some correlation under a wrong shift, and the middle of the frame does under
    # a wrong turn or zoom. A higher peak elsewhere exposes either.
    highest, better = peak, None
    poses = [centred(pose, canvas.size, canvas.size) for pose in OTHER_POSES]
    for pose, scores in [(np.eye(3), surface), *((pose, correlated(pose)) for pose in poses)]:
        _, top, _, (x, y) = cv2.minMaxLoc(scores)
        if top > highest:
            move = translation(x - reach, y - reach) @ pose
            highest = top
            better = inverse(canvas.from_visible) @ move @ canvas.from_visible @ matrix
    odds = (peak / chance * peak / highest / TRUSTED_PROMINENCE) ** 4
    return Verdict(odds / (1 + odds), better)
