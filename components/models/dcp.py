"""The dark channel prior (He, Sun and Tang, 2009): a baseline, and a source of CARL's negatives."""

from typing import cast

import cv2
import numpy as np

from components.pixels import Bytes, Floats, grey, guided_filter, shrink, to_floats

PATCH = 15
HAZE_REMOVED = 0.95
MIN_TRANSMISSION = 0.1
# The paper's patch size suits pictures of about this size.
WORKING_SIDE = 640


def _dark_channel(image: Floats) -> Floats:
    darkest = np.minimum(np.minimum(image[..., 0], image[..., 1]), image[..., 2])
    return cast(Floats, cv2.erode(darkest, np.ones((PATCH, PATCH), np.uint8)))


def dcp_field(pixels: Bytes) -> Floats:
    """The gain and offset that undo the haze, at the working size."""
    image = to_floats(shrink(pixels, WORKING_SIDE))
    darkness = _dark_channel(image).ravel()
    count = max(1, darkness.size // 1000)
    haziest = np.argpartition(darkness, -count)[-count:]
    airlight = np.maximum(image.reshape(-1, 3)[haziest].mean(0), np.float32(0.05))
    rough = 1 - np.float32(HAZE_REMOVED) * _dark_channel(image / airlight)
    transmission = guided_filter(grey(image), rough, radius=2 * PATCH, epsilon=1e-3)
    gain = np.repeat(1 / np.clip(transmission, MIN_TRANSMISSION, 1)[..., None], 3, axis=2)
    return np.concatenate([gain, airlight * (1 - gain)], 2, dtype=np.float32)
