"""Thermal frames as real rigs deliver them, so that a network learns how far to trust one."""

from typing import cast

import cv2
import numpy as np

from components.pixels import Bytes, to_bytes
from components.recipes.schema import SampleSettings

# As shares of the frame's side.
MAX_SHIFT, MAX_MARGIN = 0.02, 0.35


def imperfect(thermal: Bytes, settings: SampleSettings, rng: np.random.Generator) -> Bytes:
    """`thermal` is square, and holds the frame and its mask."""
    side = len(thermal)
    blank, partial, shifted = rng.random(3)
    if blank < settings.thermal_blank:
        return np.zeros_like(thermal)
    if shifted < settings.thermal_shifted:
        move = np.hstack([np.eye(2), rng.uniform(-1, 1, (2, 1)) * MAX_SHIFT * side])
        thermal = cast(
            Bytes, cv2.warpAffine(thermal, move, (side, side), borderMode=cv2.BORDER_REPLICATE)
        )
    # Every camera's gain control has a curve of its own, and fog flattens thermal contrast too.
    gamma, contrast = np.exp(rng.uniform(-0.4, 0.4)), 1 - 0.6 * rng.random() ** 3
    ramp = np.linspace(0, 1, 256, dtype=np.float32)
    curve = ramp**gamma * contrast + rng.uniform(0, 1 - contrast)
    curves = np.stack([curve, ramp], -1).astype(np.float32)
    thermal = cast(Bytes, cv2.LUT(thermal, to_bytes(curves[None])))
    if partial < settings.thermal_partial:
        top, bottom, left, right = (rng.uniform(-0.15, MAX_MARGIN, 4).clip(0) * side).astype(int)
        inside = np.s_[top : side - bottom, left : side - right]
        covered = np.zeros_like(thermal)
        covered[inside] = thermal[inside]
        return covered
    return thermal
