"""What visible and thermal frames have in common: the orientation of their edges."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from components.registration.geometry import (
    Matrix,
    Size,
    corners,
    coverage,
    magnification,
    project,
    size_of,
    stretch,
    translation,
)

type Field = NDArray[np.float32]  # HxWx2: the doubled angle of each edge, as a vector

WORKING_PIXELS = 600_000
SMALLEST_SIDE = 24
CONTRAST_WINDOW, DETAIL_WINDOW = (9, 9), (25, 25)


class View:
    """One frame as a grey pyramid in half octaves, so that any resampling is cheap."""

    def __init__(self, image: NDArray[Any]) -> None:
        self.size = size_of(image)
        while image.shape[0] * image.shape[1] > WORKING_PIXELS:
            image = _shrunk(image, 2)
        image = np.nan_to_num(image.astype(np.float32))
        if image.ndim == 3:
            image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        self.usable = min(size_of(image)) >= SMALLEST_SIDE and bool(np.ptp(image) > 0)
        self._levels = [image, _shrunk(image, 2**0.5)]
        while min(size_of(self._levels[-1])) > SMALLEST_SIDE:
            self._levels.append(_shrunk(self._levels[-2], 2))

    def edges(self, matrix: Matrix, size: Size) -> Field:
        """The orientation field of this frame once `matrix` has put it on a grid of `size`."""
        wanted_width = self.size[1] * max(magnification(matrix, self.size))
        sharp_enough = [level for level in self._levels if level.shape[1] >= 0.9 * wanted_width]
        level = sharp_enough[-1] if sharp_enough else self._levels[0]
        placed = matrix @ stretch(size_of(level), self.size)
        image = cv2.warpPerspective(level, placed, size[::-1], borderMode=cv2.BORDER_REPLICATE)
        # Frames often end in a dark or bright line, which would match any other frame's.
        inside = interior(size_of(level), placed, size, margin=2)
        return cast(Field, cv2.copyTo(_orientations(image), inside))


@dataclass(frozen=True)
class Pair:
    visible: View
    infrared: View


@dataclass(frozen=True)
class Canvas:
    """A grid over the part of the scene that both cameras see."""

    from_visible: Matrix
    size: Size

    def edges(self, pair: Pair, matrix: Matrix) -> tuple[Field, Field]:
        return (
            pair.visible.edges(self.from_visible, self.size),
            pair.infrared.edges(self.from_visible @ matrix, self.size),
        )


def shared_canvas(pair: Pair, matrix: Matrix, side: int) -> Canvas | None:
    """About `side` squared pixels, but no finer than either camera. None if little is shared."""
    outline = project(matrix, corners(pair.infrared.size))
    low = np.maximum(outline.min(axis=0), 0)
    extent = np.minimum(outline.max(axis=0), corners(pair.visible.size)[2]) - low + 1
    if not extent.min() > 0:
        return None
    coarser_pixel = max(1, min(magnification(matrix, pair.infrared.size)))
    scale = min(side / np.sqrt(extent.prod()), 1 / coarser_pixel)
    width, height = np.rint(extent * scale).astype(int).tolist()
    if min(width, height) < SMALLEST_SIDE:
        return None
    return Canvas(np.diag([scale, scale, 1]) @ translation(*-low), (height, width))


def interior(source: Size, matrix: Matrix, target: Size, margin: int) -> NDArray[Any]:
    """An OpenCV mask of the pixels at least `margin` inside both the grid and the placed frame."""
    covered = coverage(source, matrix, target).view(np.uint8)
    return cv2.erode(covered, np.ones((2 * margin + 1,) * 2, np.uint8), borderValue=(0,))


def spectra(fields: Iterable[NDArray[Any]], size: Size) -> list[NDArray[Any]]:
    """The packed Fourier transform of each channel of each field, zero-padded to `size`."""
    planes = (plane for field in fields for plane in cv2.split(field))
    return [
        cv2.dft(
            cv2.copyMakeBorder(p, 0, size[0] - len(p), 0, size[1] - p.shape[1], cv2.BORDER_CONSTANT)
        )
        for p in planes
    ]


def correlation(scene: Sequence[NDArray[Any]], template: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """From their `spectra`, the fields' dot product at every cyclic shift, summed over frames."""
    products = (cv2.mulSpectrums(a, b, 0, conjB=True) for a, b in zip(scene, template, strict=True))
    return cv2.idft(reduce(cv2.add, products), flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)


def _shrunk(image: NDArray[Any], factor: float) -> NDArray[Any]:
    size = [max(1, round(side / factor)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def _orientations(image: NDArray[Any]) -> Field:
    """Doubling each gradient's angle makes dark-on-light and light-on-dark edges equal."""
    dx, dy = cv2.Scharr(image, cv2.CV_32F, 1, 0), cv2.Scharr(image, cv2.CV_32F, 0, 1)
    xx, yy, xy = dx * dx, dy * dy, dx * dy
    energy = xx + yy
    strength = np.sqrt(energy)
    # Edges are weighed against their surroundings, as haze and darkness fade parts of a frame.
    typical = 0.6 * cv2.blur(strength, CONTRAST_WINDOW) + 0.4 * strength.mean()
    weight = 1 / (energy + typical * typical + 1e-12)
    field = cv2.merge([(xx - yy) * weight, 2 * xy * weight])
    # Most scenes have a horizon and uprights. Only the detail tells one from another.
    field -= cv2.blur(field, DETAIL_WINDOW)
    return cast(Field, field)
