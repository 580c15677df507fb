"""Relative depth, from 0 at the camera to 1 at the farthest point."""

from typing import cast

import cv2
import numpy as np

from components.errors import UnhazeError
from components.haze.noise import smooth_noise
from components.pixels import Floats, grey, guided_filter, resize

SKETCH_SIDE = 48


def measured_depth(values: Floats, *, disparity: bool) -> Floats:
    """Normalise a depth or disparity map. Holes (0 or not finite) take the nearest known value."""
    known = np.isfinite(values) & (values > 0)
    if not known.any():
        raise UnhazeError("the depth map holds no known value")
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    filled = values[known][nearest.astype(np.intp) - 1]
    depth = 1 / filled if disparity else filled
    # A few wild readings must not flatten the rest of the scene.
    return cast(Floats, np.minimum(depth / np.percentile(depth, 99), 1).astype(np.float32))


def ground_depth(size: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Depth that grows steadily from the bottom of the frame to its top."""
    rows = np.linspace(1, rng.uniform(0.1, 0.6), size[0], dtype=np.float32)
    return np.repeat(rows[:, None], size[1], axis=1)


def plausible_depth(image: Floats, rng: np.random.Generator) -> Floats:
    """A guess that has the habits of real depth.

    The ground recedes to a horizon, sky is far, and objects stand at depths of their own.
    """
    side = SKETCH_SIDE
    sketch = resize(image, side, side)
    rows = np.linspace(1, 0, side, dtype=np.float32)[:, None]
    ground = np.minimum(rows / rng.uniform(0.4, 1), 1) ** rng.uniform(0.7, 2)
    terrain = smooth_noise(rng, side, side, int(rng.integers(2, 6)))
    # Regions of one colour are mostly one object, so a random function of colour follows edges.
    phase = cv2.GaussianBlur(sketch, (5, 5), 0) @ rng.normal(0, 3, 3).astype(np.float32)
    objects = 0.5 + 0.5 * np.sin(phase + rng.uniform(0, 2 * np.pi))
    ground_share, terrain_share, object_share = rng.dirichlet([3, 1.5, 1]).tolist()
    depth = ground_share * ground + terrain_share * terrain + object_share * objects
    depth /= max(float(depth.max()), 1e-6)
    depth += (1 - depth) * _sky(sketch) * rows * rng.uniform(0.5, 1)
    nearest = rng.uniform(0.05, 0.6)
    depth = nearest + (1 - nearest) * depth
    return np.clip(guided_filter(grey(image), depth, radius=2, epsilon=3e-3), 0, 1)


def _sky(sketch: Floats) -> Floats:
    """How much each pixel looks like sky: smooth, and bright in blue."""
    blue = np.ascontiguousarray(sketch[..., 2])
    texture = cv2.blur(np.abs(cv2.Laplacian(blue, -1)), (3, 3))
    return cast(Floats, np.clip(4 * blue - 1.8, 0, 1) * np.exp(-12 * texture))
