"""Estimating the field of some frames only, and blending it for those between.

A field is smooth over a few cells. While nothing moves further than that, the blend is as close to
the truth as a frame's own field, and shimmers less.
"""

from collections.abc import Callable, Iterable, Iterator

import cv2
import numpy as np

from components.pixels import Floats

MAX_GAP_FRAMES, MAX_MOTION_CELLS = 6, 3
# The norm of the change that motion can't explain: 30 grey levels in one cell, or 1 in 900.
UNEXPLAINED = 30 / 255 * 3**0.5


def with_fields[T](
    frames: Iterable[tuple[T, Floats]], estimate: Callable[[T], Floats]
) -> Iterator[tuple[T, Floats, Floats]]:
    """Adds a field to each frame and its cells. It reads a few frames ahead, so nothing lags."""
    start: Floats | None = None
    for run in _runs(frames):
        end = estimate(run[-1][0])
        start = end if start is None else start
        for number, (frame, cells) in enumerate(run, 1):
            yield frame, cells, end + (start - end) * np.float32(1 - number / len(run))
        start = end


def _runs[T](frames: Iterable[tuple[T, Floats]]) -> Iterator[list[tuple[T, Floats]]]:
    """Each ends in a keyframe. A run of several is all within reach of the keyframe before it."""
    run: list[tuple[T, Floats]] = []
    key: Floats | None = None
    for frame, cells in frames:
        near = key is not None and _within_reach(key, cells)
        if run and not near:
            yield run
            key, run = run[-1][1], []
            near = _within_reach(key, cells)
        run.append((frame, cells))
        if not near or len(run) == MAX_GAP_FRAMES:
            yield run
            key, run = cells, []
    if run:
        yield run


def _within_reach(before: Floats, after: Floats) -> bool:
    return max(_unexplained(before, after), _unexplained(after, before)) < UNEXPLAINED


def _unexplained(cells: Floats, others: Floats) -> float:
    """How far cells lie outside the range of the others near them. At the rim, new things enter."""
    near = np.ones((2 * MAX_MOTION_CELLS + 1,) * 2, np.uint8)
    excess = cells - cells.clip(cv2.erode(others, near), cv2.dilate(others, near))
    inner = slice(MAX_MOTION_CELLS, -MAX_MOTION_CELLS)
    return float(np.linalg.norm(excess[inner, inner]))
