"""Haze that drifts in front of the scene: thick here and thin there, bluish, and unevenly lit."""

import numpy as np

from components.haze.noise import smooth_noise
from components.haze.scattering import YELLOW_TO_BLUE, scatter
from components.pixels import Floats, spread


def smoke(
    image: Floats, depth: Floats, rng: np.random.Generator, density: float, angstrom: float
) -> Floats:
    """`density` is the mean optical depth."""
    height, width = depth.shape
    banks, wisps = (smooth_noise(rng, height, width, int(rng.integers(n, 2 * n))) for n in (3, 8))
    thickness = (0.1 + 0.75 * banks + 0.25 * wisps) ** rng.uniform(0.2, 2.5) * (1 + depth)
    transmission = np.exp(thickness * np.float32(-density / thickness.mean()))
    light = 1 - rng.uniform(0.03, 0.2) * smooth_noise(rng, height, width, 3)
    tint = rng.uniform(-0.03, 0.14) * YELLOW_TO_BLUE + rng.normal(0, 0.01, 3)
    colour = np.minimum(rng.uniform(0.55, 0.95) * (1 + tint), 1)
    return scatter(image, transmission, colour, angstrom) * spread(
        light + (1 - light) * transmission
    )
