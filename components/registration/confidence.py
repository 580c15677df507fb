"""How sure a fit is: how far its correlation stands above that of wrong shifts."""

from collections.abc import Sequence

import cv2
import numpy as np

from components.registration.edges import Pair, shared_canvas
from components.registration.geometry import Matrix
from components.registration.search import correlation, spectrum

TRUSTED = 0.5
SIDE = 200
TRUSTED_PROMINENCE = 6.0
REACH = 24


def prominence(pairs: Sequence[Pair], matrix: Matrix) -> float:
    canvas = shared_canvas(pairs[0], matrix, SIDE)
    if canvas is None:
        return 0
    height, width = (cv2.getOptimalDFTSize(side) for side in canvas.size)
    spectra = [
        [spectrum(field, (height, width)) for field in canvas.edges(pair, matrix)] for pair in pairs
    ]
    surface = correlation(*zip(*spectra, strict=True))
    reach = min(REACH, min(canvas.size) // 2 - 1)
    shifts = np.arange(-reach, reach + 1)
    near = surface[np.ix_(shifts, shifts)]
    wrong = np.hypot(*np.meshgrid(shifts, shifts)) > 4
    peak = near[reach - 1 : reach + 2, reach - 1 : reach + 2].max()
    return float(max(peak, 0) / (np.sqrt(np.mean(near[wrong] ** 2)) + 1e-3))


def confidence(pairs: Sequence[Pair], matrix: Matrix) -> float:
    odds = (prominence(pairs, matrix) / TRUSTED_PROMINENCE) ** 4
    return odds / (1 + odds)
