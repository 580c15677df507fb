"""The global search: every shift at once by FFT, over grids of zoom, rotation and aspect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from components.registration.edges import Pair, View, correlation, spectra
from components.registration.geometry import (
    Matrix,
    Size,
    centred,
    corner_distance,
    inverse,
    linear,
    stretch,
    translation,
)

SIDE = 64  # the narrower view is matched at about this many pixels squared
OVERSAMPLING = 3
ZOOM_STEP, ASPECT_STEP = 1.05, 1.1  # each moves the rim of that view by under two pixels
# How much wider one view is than the other, in steps. Each band shares one FFT size.
ALIKE, WIDER, WIDEST = range(6), range(6, 14), range(14, 22)
ROTATIONS = (-6, -3, 0, 3, 6)
OVERHANG = 0.25  # how much of the narrower view's width or height may lie outside the wider
DISTINCT = 0.03  # candidates closer than this share of the frame are one


@dataclass(frozen=True)
class Grid:
    zoom_bands: Sequence[range]
    aspects: Sequence[float] = (1,)  # x scale over y scale, from infrared to visible
    rotations: Sequence[float] = ROTATIONS


def grids(visible: Size, infrared: Size) -> list[Grid]:
    """What to search, the likeliest first: most cameras have square pixels and similar lenses."""
    # A frame that was resized to the other's shape has this many steps of aspect.
    resized = round(
        np.log(visible[1] / visible[0] * infrared[0] / infrared[1]) / np.log(ASPECT_STEP)
    )
    few = {-1, 1, resized} - {0}
    many = {-2, -1, 1, 2, resized - 1, resized, resized + 1} - {0}
    return [
        Grid([ALIKE]),
        Grid([WIDER, WIDEST]),
        Grid([ALIKE], [ASPECT_STEP**step for step in sorted(many)], (-4, 0, 4)),
        Grid([WIDER], [ASPECT_STEP**step for step in sorted(few)], (-2, 2)),
    ]


class Search:
    """Frames of one rig are searched together: their correlations add."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._visible = tuple(pair.visible for pair in pairs)
        self._infrared = tuple(pair.infrared for pair in pairs)
        self._pooled = cache(_Pooled)

    def candidates(self, grid: Grid, count: int) -> list[Matrix]:
        """The most promising distinct transforms from infrared to visible, best first."""
        visible, infrared = self._visible, self._infrared
        shapes = [linear(1, *pose) for pose in product(grid.rotations, grid.aspects)]
        found: list[tuple[float, Matrix]] = []
        for band in grid.zoom_bands:
            found += self._placements(infrared, visible, band, shapes)
            reverse = self._placements(visible, infrared, band, [inverse(s) for s in shapes])
            found += [(score, inverse(matrix)) for score, matrix in reverse]
        apart = DISTINCT * max(visible[0].size)
        best: list[Matrix] = []
        for _, matrix in sorted(found, key=lambda placement: -placement[0]):
            if all(corner_distance(matrix, kept, infrared[0].size) > apart for kept in best):
                best.append(matrix)
                if len(best) == count:
                    break
        return best

    def _placements(
        self, narrow: tuple[View, ...], wide: tuple[View, ...], band: range, shapes: list[Matrix]
    ) -> Iterator[tuple[float, Matrix]]:
        """The best shift of the narrow views within the wide ones, for each zoom and shape."""
        sides = [SIDE * ZOOM_STEP**step for step in band]
        scale, patch = _thumbnail(narrow[0].size, SIDE)
        _, largest = _thumbnail(wide[0].size, sides[-1])
        top, left = round(OVERHANG * patch[0]), round(OVERHANG * patch[1])
        padded = (
            _fft_side(max(largest[0], patch[0]) + 2 * top),
            _fft_side(max(largest[1], patch[1]) + 2 * left),
        )
        templates = []
        for shape in shapes:
            to_patch = centred(linear(scale) @ shape, narrow[0].size, patch)
            fields = self._pooled(narrow, SIDE).placed(to_patch, patch)
            norm = sum(cv2.norm(field, cv2.NORM_L2SQR) for field in fields) ** 0.5 + 1e-6
            templates.append((to_patch, norm, spectra(fields, padded)))

        for side in sides:
            wide_scale, size = _thumbnail(wide[0].size, side)
            rows, columns = size[0] + 2 * top - patch[0] + 1, size[1] + 2 * left - patch[1] + 1
            if min(rows, columns) < 1:
                continue
            to_scene = translation(left, top) @ centred(linear(wide_scale), wide[0].size, size)
            from_scene = inverse(to_scene)
            fields = self._pooled(wide, sides[len(sides) // 2]).placed(to_scene, padded)
            scene = spectra(fields, padded)
            energy = np.sum([field[..., 0] ** 2 + field[..., 1] ** 2 for field in fields], axis=0)
            covered = cv2.boxFilter(energy, -1, patch[::-1], anchor=(0, 0), normalize=False)
            covered = covered[:rows, :columns]
            weight = 1 / np.sqrt(covered + 0.25 * covered.max() + 1e-3)
            for to_patch, norm, template in templates:
                scores = correlation(scene, template)[:rows, :columns] * weight
                _, peak, _, shift = cv2.minMaxLoc(scores)
                yield peak / norm, from_scene @ translation(*shift) @ to_patch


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


def _thumbnail(size: Size, side: float) -> tuple[float, Size]:
    scale = side / (size[0] * size[1]) ** 0.5
    return scale, (max(1, round(size[0] * scale)), max(1, round(size[1] * scale)))


def _fft_side(least: int) -> int:
    return 8 * cv2.getOptimalDFTSize(-(-least // 8))
