"""Keeping a video's field still wherever the picture is.

A network judges the haze from the whole frame, so noise or a passing car would make the entire
background flicker. The background's field is held. What moves before it gets a field of its own,
shifted to agree with the background around it.
"""

from typing import cast

import cv2
import numpy as np

from components.pixels import Bytes, Floats, resize, to_floats

CELLS = 48
# How long the background takes to follow the weather, and what stands still to become background.
MEMORY_FRAMES, SETTLING_FRAMES = 400, 75
# A cell's mean is steady to a fraction of a grey level, however noisy the sensor.
CHANGE, CUT = 3 / 255, 6 / 255
# When more of the picture than this has changed, it is the camera that moves.
PAN_SHARE, PAN_RATE = 0.5, 0.15


class Steadier:
    def __init__(self) -> None:
        self._last: Floats | None = None

    def __call__(self, pixels: Bytes, field: Floats) -> Floats:
        """The field to use for this frame, given the one that it would have alone."""
        cells = resize(to_floats(resize(pixels, 2 * CELLS, 2 * CELLS)), CELLS, CELLS)
        last, self._last = self._last, cells
        if last is None or _is_cut(last, cells) or field.shape != self._held.shape:
            self._held: Floats = field.copy()
            self._background, self._hidden_for = cells.copy(), np.zeros((CELLS, CELLS))
            return field
        moving = np.abs(cells - self._background).max(2) > CHANGE
        still = 1 - cast(
            Floats, cv2.blur(cv2.dilate(moving.astype(np.float32), np.ones((3, 3))), (3, 3))
        )
        gap = self._held - field
        size = field.shape[1], field.shape[0]
        shift = _surrounding(cast(Floats, cv2.resize(gap, (CELLS, CELLS))), still)
        shift, held_share = (cast(Floats, cv2.resize(one, size)) for one in (shift, still))
        result = field + shift + held_share[..., None] * (gap - shift)

        panning = moving.mean() > PAN_SHARE
        self._hidden_for = (self._hidden_for + 1) * moving
        settled = (self._hidden_for > SETTLING_FRAMES) | panning
        self._background += (cells - self._background) * np.where(
            settled, 1, ~moving / MEMORY_FRAMES
        )[..., None]
        self._held += (result - self._held) * resize(settled.astype(np.float32), *field.shape[:2])[
            ..., None
        ]
        self._held += (field - self._held) * (
            PAN_RATE if panning else held_share[..., None] / MEMORY_FRAMES
        )
        return cast(Floats, result)


def _is_cut(last: Floats, cells: Floats) -> bool:
    """Whether most of the picture has changed by much, for a scene of this contrast."""
    contrast = float(np.median(np.abs(cells - np.median(cells, (0, 1)))))
    return bool(np.median(np.abs(cells - last)) > np.clip(contrast / 2, CUT / 4, CUT))


def _surrounding(values: Floats, trust: Floats) -> Floats:
    """Local means that all but ignore the cells without trust."""
    weights, size = trust + np.float32(0.02), (CELLS // 3 + 1,) * 2
    sums = cv2.blur(values * weights[..., None], size)
    return cast(Floats, sums / cv2.blur(weights, size)[..., None])
