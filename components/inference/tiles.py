"""FFA-Net on a picture of any size, within a memory budget.

Its global means would give each tile a tone of its own. So they are taken once, on a sample of the
whole picture, and all tiles share them.
"""

import math
import os
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from components.errors import UsageError
from components.inference.field import finite
from components.inference.runtimes import Runtime
from components.models.configs import FFAConfig
from components.pixels import Bytes, to_bytes, to_floats

BUDGET_VARIABLE, DEFAULT_GIGABYTES = "UNHAZE_MEMORY_GB", 4
# Measured: the libraries, the copies of a decoded picture, and the live float32 feature maps.
FIXED_BYTES, BYTES_PER_PICTURE_PIXEL, BYTES_PER_FEATURE = 300e6, 12, 36
BAND = 64


def dehaze_in_tiles(runtime: Runtime, config: FFAConfig, pixels: Bytes) -> Bytes:
    height, width = pixels.shape[:2]
    room, own = _room(config, height * width), np.full(config.means_shape, np.nan, np.float32)
    if height * width <= room:
        return to_bytes(finite(runtime(to_floats(pixels), own)[0]))
    _, means = runtime(to_floats(_sample(pixels, room)), own)
    result, reach = np.empty_like(pixels), config.reach
    tall = min(height, max(math.isqrt(room), room // width))
    spans = _spans(height, tall, reach), _spans(width, room // tall, reach)
    for (top, bottom), (left, right) in product(*spans):
        above, before = min(top, reach), min(left, reach)
        tile = pixels[top - above : bottom + reach, left - before : right + reach]
        output = runtime(to_floats(tile), means)[0][above:, before:]
        result[top:bottom, left:right] = to_bytes(finite(output[: bottom - top, : right - left]))
    return result


def _room(config: FFAConfig, picture_pixels: int) -> int:
    """How many pixels the network may hold at once."""
    text = os.environ.get(BUDGET_VARIABLE, DEFAULT_GIGABYTES)
    free_bytes, per_pixel = (
        -FIXED_BYTES - BYTES_PER_PICTURE_PIXEL * picture_pixels,
        BYTES_PER_FEATURE * config.width,
    )
    try:
        room = int((float(text) * 1e9 + free_bytes) / per_pixel)
    except (ValueError, OverflowError):
        raise UsageError(f"{BUDGET_VARIABLE} is a number of gigabytes, not '{text}'.") from None
    if room < (least := min(picture_pixels, (2 * config.reach + BAND) ** 2)):
        needed = math.ceil((least * per_pixel - free_bytes) / 1e8) / 10
        raise UsageError(f"This picture needs {BUDGET_VARIABLE}={needed} or more.")
    return room


def _spans(length: int, limit: int, reach: int) -> list[tuple[int, int]]:
    """Even parts of `length` that stay within `limit` with their margins."""
    count = 1 if length <= limit else math.ceil(length / (limit - 2 * reach))
    return list(pairwise(length * part // count for part in range(count + 1)))


def _sample(pixels: Bytes, room: int) -> Bytes:
    """Evenly spread patches, side by side. Shrinking instead would change what the filters see."""
    height, width = pixels.shape[:2]
    rows = _bands(height, max(BAND, int(height * math.sqrt(room / (height * width)))))
    return pixels[np.ix_(rows, _bands(width, room // len(rows)))]


def _bands(length: int, limit: int) -> NDArray[np.intp]:
    if length <= limit:
        return np.arange(length)
    count = max(1, limit // BAND)
    thickness = limit // count
    starts = ((np.arange(count) + 0.5) * length / count - thickness / 2).astype(np.intp)
    return (starts[:, None] + np.arange(thickness)).ravel()
