"""Applying a small field to a picture of any size.

A field is h x w x 6: gain and offset for RGB in [0, 1]. A fusion model adds a thermal gain.
"""

from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np

from components.errors import UnhazeError
from components.pixels import Bytes, Floats

# While it fits in the processor's cache, a field is enlarged fastest in one go. Past that, strips
# stay in the cache, and keep memory flat.
WHOLE_VALUES, STRIP_VALUES = 2**20, 2**16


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
    parts = np.split(scaled, field.shape[2] // channels, axis=2)
    source = pixels.reshape(height, -1)
    result = np.empty(source.shape, np.uint8)
    for strip, (gains, offsets, *thermal_gains) in _enlarged(parts, height, width):
        cv2.multiply(source[strip], gains, gains, dtype=cv2.CV_32F)
        if thermal is not None:
            heat = cv2.cvtColor(thermal[strip, :, 0], cv2.COLOR_GRAY2RGB).reshape(gains.shape)
            gains += thermal_gains[0] * heat
        cv2.add(gains, offsets, result[strip], dtype=cv2.CV_8U)
    return result.reshape(pixels.shape)


def _enlarged(parts: list[Floats], height: int, width: int) -> Iterator[tuple[slice, list[Floats]]]:
    """Strips of the picture's rows, each with the parts of the field there as rows of values."""
    field_rows, _, channels = parts[0].shape
    line = width * channels
    whole = height * line <= WHOLE_VALUES
    # One block, which the allocator keeps for the next picture.
    widened = np.empty((len(parts), height if whole else field_rows, line), np.float32)
    for part, space in zip(parts, widened, strict=True):
        cv2.resize(part, (width, len(space)), space.reshape(-1, width, channels))
    if whole:
        yield slice(None), list(widened)
        return
    rows = max(1, STRIP_VALUES // line)
    room = np.empty((len(parts), rows, line), np.float32)
    for strip, near, shares in _strips(height, field_rows, rows):
        spaces = zip(widened, room[:, : len(shares)], strict=True)
        yield strip, [np.matmul(shares, part[near], out=space) for part, space in spaces]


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
