"""Applying a small gain and offset field to a picture of any size."""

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


def apply_field(
    pixels: Bytes, gain: Floats, offset: Floats, thermal: tuple[Floats, Bytes] | None = None
) -> Bytes:
    """gain * pixels + offset, with both fields (h x w x 3, for [0, 1]) enlarged bilinearly.

    `thermal` is one more field, and the plane (height x width) that it multiplies.
    """
    height, width = pixels.shape[:2]
    field_rows = len(gain)
    gains, offsets, *thermal_gains = (
        cv2.resize(finite(field), (width, field_rows)).reshape(field_rows, -1)
        for field in (gain, offset * np.float32(255), *(thermal[:1] if thermal else ()))
    )
    position = np.clip((np.arange(height) + 0.5) * field_rows / height - 0.5, 0, field_rows - 1)
    source = pixels.reshape(height, -1)
    result = np.empty_like(source)
    rows = max(1, STRIP_PIXELS // width)
    for top in range(0, height, rows):
        strip = slice(top, top + rows)
        first, last = int(position[strip][0]), min(int(position[strip][-1]) + 2, field_rows)
        # Enlarging downwards is a product with a few rows of the field.
        distance = np.abs(position[strip, None] - np.arange(first, last))
        weights = np.maximum(1 - distance, 0).astype(np.float32)
        scaled = (weights @ gains[first:last]) * source[strip]
        if thermal:
            heat = cv2.cvtColor(thermal[1][strip], cv2.COLOR_GRAY2RGB).reshape(scaled.shape)
            scaled += (weights @ thermal_gains[0][first:last]) * heat
        cv2.add(scaled, weights @ offsets[first:last], dst=result[strip], dtype=cv2.CV_8U)
    return result.reshape(pixels.shape)
