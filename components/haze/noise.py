"""Smooth random fields, the raw material of depth, patchiness and fog."""

import math
from functools import cache
from typing import cast

import cv2
import numpy as np

from components.pixels import Floats

STOCK = 2**20


def unit_range(field: Floats) -> Floats:
    low, high = field.min(), field.max()
    return (field - low) / max(high - low, np.float32(1e-6))


def smooth_noise(rng: np.random.Generator, height: int, width: int, cells: int) -> Floats:
    """Values from 0 to 1 that vary over about `cells` cells a side."""
    grid = rng.random((cells, cells), dtype=np.float32)
    return _enlarged(grid, height, width)


def power_law_noise(
    rng: np.random.Generator, height: int, width: int, cells: int, exponent: float
) -> Floats:
    """Values from 0 to 1 whose spectrum falls as frequency ** exponent on a grid of `cells`."""
    frequencies = np.fft.fftfreq(cells, 1 / cells)
    radius = np.maximum(np.hypot(frequencies[:, None], frequencies), 1)
    spectrum = np.fft.fft2(rng.standard_normal((cells, cells))) * radius**exponent
    return _enlarged(np.fft.ifft2(spectrum).real.astype(np.float32), height, width)


def sensor_noise(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Normal noise, cut from a random place in a stock: drawing it anew is ten times slower."""
    return np.resize(_stock()[rng.integers(STOCK // 2) :][: math.prod(shape)], shape)


@cache
def _stock() -> Floats:
    return np.random.default_rng(0).standard_normal(STOCK, dtype=np.float32)


def _enlarged(grid: Floats, height: int, width: int) -> Floats:
    smooth = cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC)
    return unit_range(cast(Floats, smooth))
