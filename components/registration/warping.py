"""Putting a thermal frame on the visible grid, and showing how well it sits there."""

import cv2
import numpy as np
from numpy.typing import NDArray

from components.pixels import Bytes, Floats
from components.registration.geometry import Matrix, Size, coverage, magnification, size_of, stretch

OVERLAY_EDGE_WIDTHS = 800  # an overlay's lines are about this fraction of its longer side


def warp(infrared: Floats, matrix: Matrix, size: Size) -> tuple[Floats, NDArray[np.bool_]]:
    """The frame on a grid of `size` (height, width), and where it exists. Elsewhere it is 0."""
    source = size_of(infrared)
    mask = coverage(source, matrix, size)
    along_x, along_y = (min(1, factor) for factor in magnification(matrix, source))
    width, height = max(1, round(source[1] * along_x)), max(1, round(source[0] * along_y))
    # Interpolation alone would alias when shrinking.
    shrunk = cv2.resize(infrared, (width, height), interpolation=cv2.INTER_AREA)
    placed = matrix @ stretch((height, width), source)
    warped = cv2.warpPerspective(shrunk, placed, size[::-1], borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped * mask, np.float32), mask


def overlay(visible: Bytes, warped: Floats, mask: NDArray[np.bool_]) -> Bytes:
    """The visible frame in grey under the thermal edges in orange; dark blue without thermal."""
    grey = cv2.createCLAHE(3.0, (4, 4)).apply(cv2.cvtColor(visible, cv2.COLOR_RGB2GRAY))
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    picture[~mask] = picture[~mask] * np.array([0.3, 0.35, 0.6], np.float32)
    picture[_outlines(warped, mask)] = (255, 110, 0)
    return np.asarray(picture, np.uint8)


def _outlines(warped: Floats, mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    width = max(1, round(max(warped.shape) / OVERLAY_EDGE_WIDTHS))
    smooth = cv2.GaussianBlur(warped, (0, 0), 1.4 * width)
    # The step at the mask's rim is no edge of the scene.
    inside = cv2.erode(mask.astype(np.uint8), np.ones((10 * width + 1,) * 2, np.uint8)) > 0
    if not inside.any():
        return inside
    dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, *order) * inside for order in ((1, 0), (0, 1)))
    gain = 100 / max(float(np.percentile(np.hypot(dx, dy)[inside], 90)), 1e-3)
    steps_x, steps_y = (np.clip(d * gain, -20_000, 20_000).astype(np.int16) for d in (dx, dy))
    lines = cv2.Canny(steps_x, steps_y, 60, 120, L2gradient=True)
    return np.asarray(cv2.dilate(lines, np.ones((width, width), np.uint8))) > 0
