"""Dehazing a video frame as it is stored, which spares two conversions and half of the values.

A gain that all colours share is the same gain for luma and chroma. Only the offset changes.
"""

from dataclasses import dataclass
from functools import cache
from typing import cast

import cv2
import numpy as np

from components.inference.field import apply_field
from components.pixels import Bytes, Floats, resize


@dataclass(frozen=True)
class YCbCr:
    """Three planes of 8 bits, each height x width x 1, and what their values mean."""

    planes: list[Bytes]
    # The shares of red and of blue in luma.
    shares: tuple[float, float]
    full_range: bool

    def thumbnail(self, side: int, rough: bool) -> Bytes:
        """In RGB. Chroma has no fine detail to lose."""
        luma, *chroma = self.planes
        small = [resize(one, side, side, rough=True) for one in chroma]
        codes = cv2.merge([resize(luma, side, side, rough=rough), *small])
        return cast(Bytes, cv2.transform(codes, _to_rgb(self.shares, self.full_range)))

    def write_through(self, field: Floats, targets: list[Bytes]) -> None:
        """The planes under an RGB field. Colours that RGB can't hold are clipped by the player."""
        matrix, black = _from_rgb(self.shares, self.full_range)
        gain = field[..., :1]
        offsets = field[..., 3:] @ matrix.T + (1 - gain) * black
        limits = [(0, 255)] * 3 if self.full_range else [(16, 235), (16, 240), (16, 240)]
        for index, (plane, target) in enumerate(zip(self.planes, targets, strict=True)):
            result = apply_field(plane, np.dstack([gain, offsets[..., index]]))
            result.clip(*limits[index], out=target)


@cache
def _from_rgb(shares: tuple[float, float], full_range: bool) -> tuple[Floats, Floats]:
    """codes / 255 = matrix @ rgb + black (ITU-T H.273)."""
    red, blue = shares
    luma = np.array([red, 1 - red - blue, blue])
    matrix = np.array(
        [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    )
    span, black = ([255] * 3, [0, 128, 128]) if full_range else ([219, 224, 224], [16, 128, 128])
    return (np.diag(span) / 255 @ matrix).astype("f4"), np.array(black, "f4") / 255


@cache
def _to_rgb(shares: tuple[float, float], full_range: bool) -> Floats:
    """The affine map from codes to bytes."""
    matrix, black = _from_rgb(shares, full_range)
    inverse = np.linalg.inv(matrix)
    return cast(Floats, np.c_[inverse, -255 * inverse @ black])
