"""How sure a fit is: how far its correlation stands above that of wrong shifts."""

from collections.abc import Sequence

import cv2
import numpy as np

from components.registration.edges import Pair, correlation, shared_canvas, spectra
from components.registration.geometry import Matrix

TRUSTED = 0.5
TRUSTED_PROMINENCE = 6.5  # the best fit between unrelated scenes rarely reaches it
SIDE = 240
NEAREST_WRONG, FARTHEST_WRONG = 4, 48  # shifts, in canvas pixels


def confidence(pairs: Sequence[Pair], matrix: Matrix) -> float:
    odds = (prominence(pairs, matrix) / TRUSTED_PROMINENCE) ** 4
    return odds / (1 + odds)


def prominence(pairs: Sequence[Pair], matrix: Matrix) -> float:
    """The correlation within a pixel of `matrix`, over its root mean square at wrong shifts."""
    canvas = shared_canvas(pairs[0], matrix, SIDE)
    if canvas is None:
        return 0.0
    size = cv2.getOptimalDFTSize(canvas.size[0]), cv2.getOptimalDFTSize(canvas.size[1])
    visible, infrared = zip(*(canvas.edges(pair, matrix) for pair in pairs), strict=True)
    reach = min(FARTHEST_WRONG, min(size) // 2 - 1)
    shifts = np.arange(-reach, reach + 1)
    surface = correlation(spectra(visible, size), spectra(infrared, size))[np.ix_(shifts, shifts)]
    distance = np.hypot(*np.meshgrid(shifts, shifts))
    peak = float(surface[distance < 2].max())
    if peak <= 0:
        return 0.0
    chance = float(np.sqrt(np.mean(surface[distance > NEAREST_WRONG] ** 2))) + 1e-3
    # Long edges keep some correlation under a wrong shift; a higher peak elsewhere exposes it.
    return peak / chance * peak / float(surface.max())
