"""The global search: every shift at once by FFT, over a grid of zooms, rotations and aspects."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from components.registration.edges import Field, Pair, View
from components.registration.geometry import (
    Matrix,
    Size,
    centred,
    corner_distance,
    linear,
    stretch,
    translation,
)

SIDE = 64  # the narrower view is matched at about this many pixels squared
OVERSAMPLING = 3
ZOOM_STEP = 1.05
ZOOM_BANDS = (range(0, 6), range(6, 13), range(13, 20))  # powers of the step; one FFT size each
ROTATIONS = (-6, -3, 0, 3, 6)
ASPECTS = (1 / 1.1, 1, 1.1)
OVERHANG = 0.25  # how much of the narrower view's width or height may lie outside the wider
DISTINCT = 0.04  # candidates closer than this share of the frame are one


def candidates(pairs: Sequence[Pair], count: int) -> list[Matrix]:
    """The most promising distinct transforms from infrared to visible, best first."""
    visible, infrared = [pair.visible for pair in pairs], [pair.infrared for pair in pairs]
    found = []
    for band in ZOOM_BANDS:
        zooms = [ZOOM_STEP**power for power in band]
        found += _placements(infrared, visible, zooms)
        found += [(s, np.linalg.inv(m)) for s, m in _placements(visible, infrared, zooms)]
    found.sort(key=lambda placement: -placement[0])
    apart = DISTINCT * max(visible[0].size)
    best: list[Matrix] = []
    for _, matrix in found:
        if all(corner_distance(matrix, kept, infrared[0].size) > apart for kept in best):
            best.append(np.asarray(matrix, np.float64))
            if len(best) == count:
                break
    return best


def spectrum(field: Field, size: Size) -> NDArray[Any]:
    padded = np.zeros((*size, 2), np.float32)
    padded[: field.shape[0], : field.shape[1]] = field
    return cv2.dft(padded)


def correlation(scenes: Sequence[NDArray[Any]], templates: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """The fields' dot product at every cyclic shift, summed over frames, from their spectra."""
    total = cv2.mulSpectrums(scenes[0], templates[0], 0, conjB=True)
    for scene, template in zip(scenes[1:], templates[1:], strict=True):
        total += cv2.mulSpectrums(scene, template, 0, conjB=True)
    return cv2.extractChannel(cv2.idft(total, flags=cv2.DFT_SCALE), 0)


def _thumbnail(size: Size, side: float) -> tuple[float, Size]:
    scale = side / (size[0] * size[1]) ** 0.5
    return scale, (max(1, round(size[0] * scale)), max(1, round(size[1] * scale)))


class _Pooled:
    """Edges found at a multiple of the search's resolution, then averaged.

    Fine edges tell scenes apart, and averaging them forgives the coarseness of the grid.
    """

    def __init__(self, views: Sequence[View], side: float) -> None:
        _, size = _thumbnail(views[0].size, OVERSAMPLING * side)
        self._to_view = stretch(size, views[0].size)
        fields = (view.edges(stretch(view.size, size), size) for view in views)
        self._fields = [cv2.GaussianBlur(field, (7, 7), 0.4 * OVERSAMPLING) for field in fields]

    def placed(self, matrix: Matrix, size: Size) -> list[NDArray[Any]]:
        # The vectors are not turned: a few degrees barely change their dot products.
        rows = (matrix @ self._to_view)[:2]
        return [cv2.warpAffine(field, rows, size[::-1]) for field in self._fields]


def _placements(
    narrow: Sequence[View], wide: Sequence[View], zooms: Sequence[float]
) -> Iterator[tuple[float, Matrix]]:
    """The best shift of the narrow views within the wide ones, for each point of the grid."""
    scale, patch = _thumbnail(narrow[0].size, SIDE)
    _, largest = _thumbnail(wide[0].size, SIDE * zooms[-1])
    top, left = round(OVERHANG * patch[0]), round(OVERHANG * patch[1])
    padded = (
        cv2.getOptimalDFTSize(max(largest[0], patch[0]) + 2 * top),
        cv2.getOptimalDFTSize(max(largest[1], patch[1]) + 2 * left),
    )
    fine_narrow, fine_wide = _Pooled(narrow, SIDE), _Pooled(wide, SIDE * zooms[len(zooms) // 2])
    templates = []
    for degrees, aspect in product(ROTATIONS, ASPECTS):
        to_patch = centred(linear(scale, degrees, aspect), narrow[0].size, patch)
        fields = fine_narrow.placed(to_patch, patch)
        norm = sum(cv2.norm(field, cv2.NORM_L2SQR) for field in fields) ** 0.5 + 1e-6
        templates.append((to_patch, norm, [spectrum(field, padded) for field in fields]))

    for zoom in zooms:
        wide_scale, size = _thumbnail(wide[0].size, SIDE * zoom)
        rows, columns = size[0] + 2 * top - patch[0] + 1, size[1] + 2 * left - patch[1] + 1
        if min(rows, columns) < 1:
            continue
        to_scene = translation(left, top) @ centred(linear(wide_scale), wide[0].size, size)
        from_scene = np.linalg.inv(to_scene)
        fields = fine_wide.placed(to_scene, padded)
        scenes = [spectrum(field, padded) for field in fields]
        energy = np.sum([field[..., 0] ** 2 + field[..., 1] ** 2 for field in fields], axis=0)
        under_patch = cv2.boxFilter(energy, -1, patch[::-1], anchor=(0, 0), normalize=False)
        under_patch = under_patch[:rows, :columns]
        weight = 1 / np.sqrt(under_patch + 0.25 * under_patch.max() + 1e-3)
        for to_patch, norm, spectra in templates:
            scores = correlation(scenes, spectra)[:rows, :columns] * weight
            _, peak, _, shift = cv2.minMaxLoc(scores)
            yield peak / norm, from_scene @ translation(*shift) @ to_patch
