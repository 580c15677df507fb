"""Scenes put together from photos: before a sky or a wall, or behind posts and leaves.

Most photo collections hold few skies and walls, and both pass for haze. A staged scene also
has true edges in its depth.
"""

from collections.abc import Callable
from typing import cast

import cv2
import numpy as np
from numpy.random import Generator

from components.haze.depth import plausible_depth
from components.haze.noise import smooth_noise
from components.haze.scattering import YELLOW_TO_BLUE, scatter
from components.pixels import Bytes, Floats, resize, saturated, spread, to_bytes, to_floats
from components.training.tones import RAMP, above, black_level, through

UNCUT_SHARE, FOREGROUND_SHARE, INDOOR_SHARE = 0.35, 0.4, 0.4
# Haze that shows at all in a room is smoke, and thicker than weather.
INDOOR_DENSITY = 2
MAX_PALENESS = 0.5
BLUE_SKY = np.array([0.3, 0.55, 0.9], np.float32)


def staged(photo: Bytes, other: Callable[[], Bytes], rng: Generator) -> tuple[Bytes, Floats]:
    """The picture and its depth. `other` gives further square photos of the same size."""
    if rng.random() < UNCUT_SHARE:
        picture, depth = photo, plausible_depth(to_floats(photo), rng)
    else:
        picture, depth = _layered(photo, other, rng)
        if rng.random() > FOREGROUND_SHARE:
            return picture, depth
    return _behind_foreground(picture, depth, other(), rng)


def _behind_foreground(
    picture: Bytes, depth: Floats, other: Bytes, rng: Generator
) -> tuple[Bytes, Floats]:
    """Posts and leaves stay dark in any fog, and must not pass for proof that there is none."""
    side = len(picture)
    cover = np.zeros((side, side), np.uint8)
    if rng.random() < 0.5:
        leaves = smooth_noise(rng, side, side, 3) + 0.5 * smooth_noise(rng, side, side, 20)
        cover[leaves > np.quantile(leaves[::4, ::4], rng.uniform(0.8, 0.97))] = 1
    for _ in range(rng.integers(not cover.any(), 5)):
        foot = rng.uniform([0, 0.6], [1, 1.1]) * side
        top = foot + rng.uniform([-0.08, -1.2], [0.08, -0.3]) * side
        cv2.line(
            cover,
            foot.astype(int).tolist(),
            top.astype(int).tolist(),
            [1],
            1 + int(side * 0.07 * rng.random() ** 2),
        )
    dark = through(above(black_level(other)) * rng.uniform(0.1, 0.7), other)
    near = np.minimum(depth, depth.min() * rng.uniform(0.3, 1))
    return cast(Bytes, cv2.copyTo(dark, cover, picture.copy())), np.where(cover, near, depth)


def _layered(photo: Bytes, other: Callable[[], Bytes], rng: Generator) -> tuple[Bytes, Floats]:
    side = len(photo)
    indoors = rng.random() < INDOOR_SHARE
    image, depth = _room(other, side, rng) if indoors else _sky(side, rng)
    rows = np.linspace(0, 1, side, dtype=np.float32)[:, None]
    layers = [other(), photo] if rng.random() < 0.5 else [photo]
    horizon, far = rng.uniform(0.15, 0.55), rng.uniform(0.55, 1)
    for layer in layers:
        near = far * rng.uniform(0.25, 0.75) ** (1 if indoors or layer is not photo else 1.5)
        cover = np.clip(side * (rows - horizon - _skyline(side, rng)) + 0.5, 0, 1)
        recession = np.clip((1 - rows) / (1 - horizon), 0, 1) ** rng.uniform(0.7, 2)
        relief = 0.8 + 0.25 * smooth_noise(rng, side, side, 4)
        own = (near + (far - near) * recession) * relief
        depth += cover * (np.minimum(own, depth) - depth)
        layer = through(above(black_level(layer)), layer)
        surface = (_indoor_surface if indoors else _outdoor_surface)(layer, rng)
        image += spread(cover.astype(np.float32)) * (surface - image)
        horizon, far = min(0.85, horizon + rng.uniform(0.05, 0.35)), far * rng.uniform(0.5, 1)
    if indoors:
        # Lamps are warm, and leave deep shadows beside blown highlights.
        lamp = rng.uniform(0.9, 1.3) * np.exp(-rng.uniform(0, 0.2) * YELLOW_TO_BLUE)
        return through(
            RAMP ** rng.uniform(1.1, 2.2) * lamp, to_bytes(image)
        ), INDOOR_DENSITY * depth
    # Even on a clear day, the distance is a little pale.
    pale = scatter(image, np.exp(-MAX_PALENESS * rng.random() * depth**2), rng.uniform(0.7, 0.95))
    return to_bytes(pale), depth


def _indoor_surface(photo: Bytes, rng: Generator) -> Floats:
    return _painted(to_floats(photo), rng) if rng.random() < 0.3 else to_floats(photo)


def _outdoor_surface(photo: Bytes, rng: Generator) -> Floats:
    """A town seen from afar is finer, greyer and brighter than most photos' subjects."""
    side = len(photo)
    if rng.random() < 0.6:
        small = resize(photo, *(int(side * rng.uniform(0.35, 0.7)) for _ in range(2)))
        margins = 0, side - small.shape[0], 0, side - small.shape[1]
        photo = cast(Bytes, cv2.copyMakeBorder(small, *margins, cv2.BORDER_REFLECT))
    grey = saturated(to_floats(photo), rng.uniform(0.3, 1))
    return grey ** np.float32(rng.uniform(0.7, 1.1))


def _skyline(side: int, rng: Generator) -> Floats:
    """How far each column's top is from the horizon: blocks of buildings, or hills and trees."""
    if rng.random() < 0.55:
        count = int(rng.integers(3, 14))
        heights = rng.normal(0, rng.uniform(0.04, 0.2), count)
        blocks = np.searchsorted(np.sort(rng.uniform(0, side, count - 1)), np.arange(side))
        return cast(Floats, heights[blocks].astype(np.float32))
    hills, trees = (smooth_noise(rng, 1, side, cells)[0] - 0.5 for cells in (4, 24))
    return cast(Floats, hills * rng.uniform(0, 0.5) + trees * rng.uniform(0, 0.12))


def _tinted(shade: Floats, colour: Floats) -> Floats:
    return cast(Floats, cv2.transform(spread(shade), np.diagflat(colour)))


def _sky(side: int, rng: Generator) -> tuple[Floats, Floats]:
    rows = np.linspace(1, 0, side, dtype=np.float32)[:, None]
    white = (1.02 - 0.35 * rng.random() ** 1.5) * (1 + rng.normal(0, 0.015, 3))
    clouds = smooth_noise(rng, side, side, int(rng.integers(3, 12)))
    blueness = max(0, rng.uniform(-0.7, 1.1)) * rows * (1 - rng.random() * clouds)
    shade = 1 - 0.15 * rng.random() ** 2 * clouds
    image = _tinted(shade - blueness, white.astype(np.float32)) + _tinted(blueness, BLUE_SKY)
    return image, np.ones((side, side), np.float32)


def _paint(rng: Generator) -> Floats:
    """Mostly pale, and more often warm than cold."""
    hue = rng.normal([0, 0.4, 0.8], 0.5)
    colour = np.exp((hue.min() - hue) * rng.random() ** 2 * 1.5) * rng.uniform(0.5, 1.05)
    return cast(Floats, colour.astype(np.float32))


def _painted(surface: Floats, rng: Generator) -> Floats:
    """A plain surface that keeps only a trace of the photo's texture."""
    texture = surface[..., 1] - surface[..., 1].mean()
    light = 1 - rng.uniform(0.05, 0.4) * smooth_noise(rng, len(surface), len(surface), 3)
    return _tinted(light + texture * rng.random() ** 3, _paint(rng))


def _room(other: Callable[[], Bytes], side: int, rng: Generator) -> tuple[Floats, Floats]:
    """Two walls that meet in a corner, with pictures, doors and windows."""
    photo = to_floats(other())
    image, corner = _painted(photo, rng), int(rng.integers(side))
    image[:, corner:] *= rng.uniform(0.8, 1.15)
    for _ in range(rng.integers(5)):
        top, left = rng.integers(-side // 8, side, 2) * [0.5, 1]
        height, width = rng.uniform(0.05, [0.7, 0.35]) * side
        inside = np.s_[
            max(0, int(top)) : max(0, int(top + height)),
            max(0, int(left)) : max(0, int(left + width)),
        ]
        image[inside] = photo[inside] if rng.random() < 0.5 else _paint(rng) * rng.uniform(0.2, 1.6)
    across = np.interp(
        np.arange(side), [-1, corner, side], [rng.uniform(0.4, 1), 1, rng.uniform(0.4, 1)]
    )
    return image, np.repeat(across[None].astype(np.float32), side, 0)
