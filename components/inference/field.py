"""Applying a small field to a picture of any size.

A field is h x w x 6: gain and offset for RGB in [0, 1]. A fusion model adds a thermal gain.
"""

from functools import lru_cache

import cv2
import numpy as np

from components.errors import UnhazeError
from components.pixels import Bytes, Floats

# Strips of this many values stay in the processor's cache, and keep memory flat.
STRIP_VALUES = 2**16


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
    """gain * pixels + offset + thermal gain * thermal, with the field enlarged bilinearly.

    The field has a gain and an offset for each of the picture's channels, be they three or one.
    """
    height, width, channels = pixels.shape
    scaled = finite(field).copy()
    scaled[..., channels : 2 * channels] *= 255
    widened = [
        cv2.resize(scaled[..., first : first + channels], (width, len(field))).reshape(
            len(field), -1
        )
        for first in range(0, field.shape[2], channels)
    ]
    source = pixels.reshape(height, -1)
    result = np.empty(source.shape, np.uint8)
    rows = max(1, STRIP_VALUES // source.shape[1])
    room = np.empty((len(widened), rows, source.shape[1]), np.float32)
    for strip, near, shares in _strips(height, len(field), rows):
        gains, offsets, *thermal_gains = (
            np.matmul(shares, part[near], out=space[: len(shares)])
            for part, space in zip(widened, room, strict=True)
        )
        cv2.multiply(source[strip], gains, gains, dtype=cv2.CV_32F)
        if thermal is not None:
            heat = cv2.cvtColor(thermal[strip, :, 0], cv2.COLOR_GRAY2RGB).reshape(gains.shape)
            gains += thermal_gains[0] * heat
        cv2.add(gains, offsets, result[strip], dtype=cv2.CV_8U)
    return result.reshape(pixels.shape)


@lru_cache(maxsize=8)
def _strips(height: int, field_rows: int, rows: int) -> list[tuple[slice, slice, Floats]]:
    """Enlarging downwards is a product: a strip's rows, the field's rows near it, their shares."""
    position = np.clip((np.arange(height) + 0.5) * field_rows / height - 0.5, 0, field_rows - 1)
    weights = np.maximum(1 - np.abs(position[:, None] - np.arange(field_rows)), 0, dtype=np.float32)
    strips = []
    for top in range(0, height, rows):
        strip = slice(top, top + rows)
        near = slice(int(position[top]), int(position[strip][-1]) + 2)
        strips.append((strip, near, weights[strip, near].copy()))
    return strips
