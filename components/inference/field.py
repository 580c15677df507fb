"""Applying a small field to a picture of any size.

A field is h x w x 6: gain and offset for RGB in [0, 1]. A fusion model adds a thermal gain.
"""

import cv2
import numpy as np

from components.errors import UnhazeError
from components.pixels import Bytes, Floats

# Strips of this many pixels stay in the processor's cache, and keep memory flat.
STRIP_PIXELS = 2**15


def finite(output: Floats) -> Floats:
    if not np.isfinite(output).all():
        raise UnhazeError("The model gave values that are not finite; its weights are damaged.")
    return output


def at_strength(field: Floats, strength: float) -> Floats:
    """The field that changes each pixel `strength` times as much."""
    scaled = field * np.float32(strength)
    scaled[..., :3] += 1 - strength
    return scaled


def apply_field(pixels: Bytes, field: Floats, thermal: Bytes | None = None) -> Bytes:
    """gain * pixels + offset + thermal gain * thermal, with the field enlarged bilinearly."""
    height, width = pixels.shape[:2]
    field_rows = len(field)
    gain, offset, *thermal_gain = np.split(finite(field), field.shape[2] // 3, 2)
    gains, offsets, *thermal_gains = (
        cv2.resize(part, (width, field_rows)).reshape(field_rows, -1)
        for part in (gain, offset * np.float32(255), *thermal_gain)
    )
    position = np.clip((np.arange(height) + 0.5) * field_rows / height - 0.5, 0, field_rows - 1)
    # Enlarging downwards is a product with a few rows of the field.
    weights = np.maximum(1 - np.abs(position[:, None] - np.arange(field_rows)), 0, dtype=np.float32)
    source = pixels.reshape(height, -1)
    result = np.empty_like(source)
    rows = max(1, STRIP_PIXELS // width)
    for top in range(0, height, rows):
        strip = slice(top, top + rows)
        near = slice(int(position[top]), int(position[strip][-1]) + 2)
        shares, scaled = weights[strip, near], source[strip].astype(np.float32)
        scaled *= shares @ gains[near]
        if thermal is not None:
            heat = cv2.cvtColor(thermal[strip, :, 0], cv2.COLOR_GRAY2RGB).reshape(scaled.shape)
            scaled += (shares @ thermal_gains[0][near]) * heat
        cv2.add(scaled, shares @ offsets[near], dst=result[strip], dtype=cv2.CV_8U)
    return result.reshape(pixels.shape)
