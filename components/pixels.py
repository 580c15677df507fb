"""Small operations on image arrays, which are height x width (x channels)."""

from collections.abc import Sequence
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]


def to_floats(pixels: Bytes) -> Floats:
    return np.multiply(pixels, 1 / 255, dtype=np.float32)


def to_bytes(image: Floats) -> Bytes:
    """Round [0, 1] to 8 bits, clipping what lies outside."""
    return cast(Bytes, cv2.convertScaleAbs(np.maximum(image, 0), alpha=255))


def resize[Array: NDArray[Any]](
    image: Array, height: int, width: int, *, rough: bool = False
) -> Array:
    """Average when shrinking, so that nothing aliases; interpolate when enlarging.

    `rough` is faster, and as good but for the finest detail.
    """
    while image.shape[0] >= 2 * height and image.shape[1] >= 2 * width:
        # OpenCV averages exact halves several times faster than any other ratio.
        half = (image.shape[1] // 2, image.shape[0] // 2)
        image = cast(Array, cv2.resize(image, half, interpolation=cv2.INTER_LINEAR))
    shrinking = image.shape[0] >= height and image.shape[1] >= width
    method = cv2.INTER_AREA if shrinking and not rough else cv2.INTER_LINEAR
    return cast(Array, cv2.resize(image, (width, height), interpolation=method))


def shrunk_size(size: Sequence[int], max_side: int) -> tuple[int, int]:
    scale = min(1, max_side / max(size[:2]))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def shrink[Array: NDArray[Any]](image: Array, max_side: int | None) -> Array:
    if max_side is None or max(image.shape[:2]) <= max_side:
        return image
    return resize(image, *shrunk_size(image.shape, max_side))


def grey[Array: NDArray[Any]](image: Array) -> Array:
    return cast(Array, cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def saturated[Array: NDArray[Any]](image: Array, amount: float) -> Array:
    """0 gives grey, and 1 the picture as it is."""
    return cast(Array, cv2.transform(image, amount * np.eye(3) + (1 - amount) / 3))


def spread(plane: Floats) -> Floats:
    """One channel as three. NumPy broadcasts over a last axis of three very slowly."""
    return cast(Floats, cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB))


def guided_filter(guide: Floats, source: Floats, radius: int, epsilon: float) -> Floats:
    """Smooth `source` except across the edges of a grey `guide` (He, Sun and Tang, 2010).

    The guide may be larger than the source: the result then has the guide's size and edges.
    """

    def mean(plane: NDArray[np.floating[Any]]) -> Floats:
        return cast(Floats, cv2.blur(plane, (2 * radius + 1, 2 * radius + 1)))

    small = resize(guide, *source.shape)
    mean_guide, mean_source = mean(small), mean(source)
    variance = mean(small * small) - mean_guide * mean_guide
    slope = (mean(small * source) - mean_guide * mean_source) / (variance + np.float32(epsilon))
    intercept = mean_source - slope * mean_guide
    return resize(mean(slope), *guide.shape) * guide + resize(mean(intercept), *guide.shape)
