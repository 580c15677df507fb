"""Keeping a video's field still wherever the picture is.

A network judges the haze from the whole frame, so noise or a passing car would make the entire
background flicker. The background's field is held. What moves before it gets a field of its own,
shifted to agree with the background around it.
"""

from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from components.pixels import Bytes, Floats, resize, to_floats

CELLS = 48
# Cells are means of a picture of this side, and so finer than its grey levels.
GLANCE = 2 * CELLS
# How long the background takes to follow the weather, and what stands still to become background.
MEMORY_FRAMES, SETTLING_FRAMES = 400, 75
# A cell's mean is steady to a fraction of a grey level, however noisy the sensor.
TEXTURE, CHANGE = 1.5 / 255, 3 / 255
# When most of the picture changes, it is the camera or the light, and is followed for a while.
MOST, FOLLOWING_FRAMES, FOLLOWING_RATE = 0.5, 25, 0.15


def cells_of(pixels: Bytes) -> Floats:
    return resize(to_floats(resize(pixels, GLANCE, GLANCE)), CELLS, CELLS)


class Steadier:
    def __init__(self) -> None:
        self._last: Floats | None = None

    def __call__(self, cells: Floats, field: Floats) -> Floats:
        """The field to use for this frame, given the one that it would have alone."""
        last, self._last = self._last, cells
        if (
            last is None
            or _mostly_differ(last, cells, 2 * CHANGE)
            or field.shape != self._held.shape
        ):
            self._held: Floats = field.copy()
            self._background, self._hidden_for = cells.copy(), np.zeros((CELLS, CELLS))
            self._following = 0
            return field
        moving = _differ(self._background, cells, CHANGE)
        still = 1 - cv2.blur(cv2.dilate(moving.astype(np.float32), np.ones((3, 3))), (3, 3))
        gap, held_share = self._held - field, _fitted(still, field)
        result = self._held.copy()
        if moving.any():
            shift = _fitted(_surrounding(_fitted(gap, cells), still), field)
            result += (1 - held_share) * (shift - gap)

        self._hidden_for = (self._hidden_for + 1) * moving
        settled = self._hidden_for > SETTLING_FRAMES
        if _mostly_differ(self._background, cells, CHANGE):
            settled[:], self._following = True, FOLLOWING_FRAMES
        cv2.accumulateWeighted(cells, self._background, 1 / MEMORY_FRAMES, (~moving).view("u1"))
        if settled.any():
            self._background[settled] = cells[settled]
            self._held += (result - self._held) * _fitted(settled.astype(np.float32), field)
        rate = FOLLOWING_RATE if self._following > 0 else held_share / MEMORY_FRAMES
        self._held += (field - self._held) * rate
        self._following -= 1
        return result


def _differ(cells: Floats, others: Floats, amount: float) -> NDArray[np.bool_]:
    return cast(NDArray[np.bool_], cv2.inRange(cells - others, (-amount,) * 3, (amount,) * 3) == 0)


def _mostly_differ(before: Floats, after: Floats, amount: float) -> bool:
    """Blank cells don't count as alike: two foggy scenes share their white sky."""
    if not (changed := _differ(before, after, amount)).any():
        return False
    textured = _differ(before, cast(Floats, cv2.blur(before, (7, 7))), TEXTURE)
    return bool(changed.sum() > MOST * (changed | textured).sum())


def _fitted(values: NDArray[Any], like: Floats) -> Floats:
    """At the size of `like`, and always with an axis of channels."""
    return cast(Floats, np.atleast_3d(cv2.resize(values, like.shape[1::-1])))


def _surrounding(values: Floats, trust: NDArray[Any]) -> NDArray[Any]:
    """Local means that all but ignore the cells without trust."""
    weights, size = trust + np.float32(0.02), (CELLS // 3 + 1,) * 2
    sums = cv2.blur(values * weights[..., None], size)
    return cast(Floats, sums / cv2.blur(weights, size)[..., None])
