"""Fog that ignores depth, with the parameters of imgaug's `Fog`, which the infrared paper uses."""

from typing import cast

import numpy as np

from components.haze.noise import power_law_noise, smooth_noise
from components.pixels import Floats, spread


def imgaug_fog(image: Floats, rng: np.random.Generator, density: float | None = None) -> Floats:
    height, width = image.shape[:2]
    density = rng.uniform(0.4, 0.9) if density is None else density
    clouds = power_law_noise(rng, height, width, int(rng.integers(2, 9)), rng.uniform(-4, -2))
    opacity = np.clip((rng.uniform(0.7, 0.9) + 0.3 * clouds) ** 0.9 * density, 0, 1)
    light = rng.uniform(220, 255) + 6 * (smooth_noise(rng, height, width, 8) - 0.5)
    veil = cast(Floats, opacity * np.minimum(light / 255, 1))
    return image * spread(1 - opacity) + spread(veil)
