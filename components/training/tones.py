"""A photo as other cameras would have developed it."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from components.pixels import Bytes, saturated, to_bytes

RAMP = np.linspace(0, 1, 256)[:, None]
DAY_SKY, NIGHT_SKY = 170, 120
# Blacks above this under a dark sky are a night's own glow. Deeper ones would crush the picture.
NIGHT_GLOW = 0.08
MAX_CRUSHED_SHARE, MAX_BLACK = 0.06, 0.25


def through(curve: ArrayLike, pixels: Bytes) -> Bytes:
    """`curve` gives, for each level of RAMP, one value or an RGB colour."""
    return cast(Bytes, cv2.LUT(pixels, to_bytes(np.asarray(curve, np.float32)[None])))


def black_level(pixels: Bytes, share: float = 0.005) -> float:
    return float(np.quantile(pixels[::4, ::4], share)) / 255


def above(black: float) -> NDArray[np.float64]:
    """The curve that brings `black` down to 0."""
    return cast(NDArray[np.float64], (RAMP - black).clip(0) / (1.001 - black))


def is_daylit(pixels: Bytes) -> bool:
    return _sky_level(pixels) > DAY_SKY


def is_night(pixels: Bytes) -> bool:
    return _sky_level(pixels) < NIGHT_SKY and black_level(pixels) > NIGHT_GLOW


def jittered(pixels: Bytes, amount: float, rng: np.random.Generator) -> Bytes:
    """Under another exposure, white balance and saturation."""
    gamma, exposure, saturation = np.exp(rng.uniform(-amount, amount, 3) * [1, 0.5, 1])
    balance = np.exp(rng.uniform(-amount, amount, 3) / 4)
    return saturated(through(RAMP**gamma * exposure * balance, pixels), saturation)


def punchy(pixels: Bytes, rng: np.random.Generator) -> Bytes:
    """As a compact camera has it: the darkest shadows are black, and the middle tones steep."""
    curve = above(min(MAX_BLACK, black_level(pixels, rng.uniform(0, MAX_CRUSHED_SHARE))))
    return through(curve + rng.random() * (curve * curve * (3 - 2 * curve) - curve), pixels)


def deepened(pixels: Bytes, rng: np.random.Generator) -> Bytes:
    """With true blacks, and perhaps a darker exposure."""
    return through(
        above(black_level(pixels) * rng.uniform(0.7, 1)) ** rng.uniform(0.8, 1.6), pixels
    )


def _sky_level(pixels: Bytes) -> float:
    return float(pixels[: len(pixels) // 4 + 1, ::4].mean())
