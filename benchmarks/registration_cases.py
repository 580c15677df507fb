"""Visible and thermal pairs whose true transform is known."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from components.data.layouts import pair_by_name
from components.haze.fog import imgaug_fog
from components.haze.scattering import scatter
from components.images import read, read_thermal
from components.pixels import Bytes, Floats, resize, to_bytes, to_floats
from components.registration import warp
from components.registration.geometry import (
    Matrix,
    Size,
    centred,
    corner_distance,
    inverse,
    linear,
    size_of,
    stretch,
    translation,
)

Frames = tuple[Bytes, Floats]
WEATHERS = ("clear", "fog", "dense haze")
SENSOR_NOISE = 0.005


@dataclass(frozen=True)
class Case:
    visible: Bytes
    infrared: Floats
    truth: Matrix
    valid: NDArray[np.bool_]  # false where displacing the thermal frame left it black
    unit: float = 1  # visible pixels in one pixel of the data set
    reach: float = 0.08  # the set's largest shift, as a share of the frame; only rivals are told

    def error(self, matrix: Matrix | None) -> float:
        """Mean distance from the truth at the thermal frame's corners; infinite if refused."""
        if matrix is None:
            return np.inf
        return corner_distance(matrix, self.truth, size_of(self.infrared)) / self.unit


def read_pairs(visible: Path, infrared: Path) -> dict[str, Frames]:
    pairs, _ = pair_by_name(visible, infrared)
    return {name: (read(first).pixels, read_thermal(second)) for name, first, second in pairs}


def road_scenes(data: Path, held_out: bool = True) -> list[Frames]:
    """Every third scene served to choose settings, ours and the rivals'. The rest is held out."""
    scenes = read_pairs(data / "RoadScene/crop_LR_visible", data / "RoadScene/cropinfrared")
    return [scene for index, scene in enumerate(scenes.values()) if bool(index % 3) == held_out]


def displaced(scenes: Sequence[Frames], weather: str, seed: int) -> Iterator[Case]:
    """Thermal frames turned by up to 5 degrees, scaled by up to 10% and shifted by up to 8%."""
    rng = np.random.default_rng(seed)
    for visible, infrared in scenes:
        size = size_of(infrared)
        move = _displacement(size, rng)
        moved, valid = warp(infrared, move, size)
        yield Case(_in_weather(visible, weather, rng), moved, inverse(move), valid)


def fixed_rig(scenes: Sequence[Frames], weather: str, seed: int) -> Iterator[Case]:
    """The scenes at one size, all under one displacement."""
    rng, size = np.random.default_rng(seed), (320, 480)
    move = _displacement(size, rng)
    for visible, infrared in scenes:
        moved, valid = warp(resize(infrared, *size), move, size)
        yield Case(_in_weather(resize(visible, *size), weather, rng), moved, inverse(move), valid)


def paper_rig(scenes: Sequence[Frames], square_pixels: bool, seed: int) -> Iterator[Case]:
    """2688x1520 visible against 1280x1024 thermal that sees a part of it.

    Without square pixels the scene is stretched to each frame, so the x and y scales differ by 41%.
    """
    rng = np.random.default_rng(seed)
    large, small = (1520, 2688), (1024, 1280)
    fill = _cropped_to_fill if square_pixels else stretch
    for visible, infrared in scenes:
        size = size_of(visible)
        zoom = centred(linear(rng.uniform(1.15, 1.7), rng.uniform(-2, 2)), size, size)
        to_large = fill(size, large)
        to_small = fill(size, small) @ translation(*rng.uniform(-15, 15, 2)) @ zoom
        enlarged = cv2.warpAffine(
            visible, to_large[:2], large[::-1], borderMode=cv2.BORDER_REPLICATE
        )
        moved, valid = warp(infrared, to_small, small)
        unit = float(np.sqrt(np.linalg.det(to_large)))
        yield Case(np.asarray(enlarged, np.uint8), moved, to_large @ inverse(to_small), valid, unit)


def unaligned(data: Path) -> Iterator[Case]:
    folder = data / "unaligned"
    truths = json.loads((folder / "infrared_to_visible.json").read_text())
    for name, (visible, infrared) in read_pairs(folder / "visible", folder / "infrared").items():
        valid = np.ones(infrared.shape, bool)
        yield Case(visible, infrared, np.array(truths[name]), valid, reach=0.16)


def unrelated(scenes: Sequence[Frames]) -> Iterator[Frames]:
    """Each visible frame with the thermal frame from halfway round the list, at its size."""
    for index, (visible, _) in enumerate(scenes):
        other = scenes[index - len(scenes) // 2][1]
        yield visible, resize(other, *size_of(visible))


def _displacement(size: Size, rng: np.random.Generator) -> Matrix:
    pose = centred(linear(rng.uniform(0.9, 1.1), rng.uniform(-5, 5)), size, size)
    return translation(*rng.uniform(-0.08, 0.08, 2) * size[::-1]) @ pose


def _cropped_to_fill(source: Size, target: Size) -> Matrix:
    return centred(linear(max(target[0] / source[0], target[1] / source[1])), source, target)


def _in_weather(visible: Bytes, weather: str, rng: np.random.Generator) -> Bytes:
    if weather == "clear":
        return visible
    image = to_floats(visible)
    if weather == "fog":
        image = imgaug_fog(image, rng)
    else:
        depth = np.linspace(1, 0.3, len(image))[:, None] * np.ones(image.shape[1])
        transmission = np.exp(-rng.uniform(3, 5) * depth).astype(np.float32)
        image = scatter(image, transmission, rng.uniform(0.8, 1))
    return to_bytes(image + SENSOR_NOISE * rng.standard_normal(image.shape, np.float32))
