"""A training scene as other cameras, and other skies, would show it."""

from typing import cast

import cv2
import numpy as np

from components.haze.noise import smooth_noise
from components.haze.scattering import scatter
from components.haze.settings import HazeSettings
from components.pixels import Bytes, to_bytes, to_floats

DAYLIGHT = 170
MAX_THIN_DENSITY = 3


def jittered(pixels: Bytes, amount: float, rng: np.random.Generator) -> Bytes:
    """Under another exposure, white balance and saturation."""
    gamma, exposure, saturation = np.exp(rng.uniform(-amount, amount, 3) * [1, 0.5, 1])
    balance = np.exp(rng.uniform(-amount, amount, 3) / 4)
    levels = np.linspace(0, 1, 256)[:, None] ** gamma * exposure * balance
    toned = cv2.LUT(pixels, to_bytes(levels.astype(np.float32)).reshape(1, 256, 3))
    return cast(Bytes, cv2.transform(toned, saturation * np.eye(3) + (1 - saturation) / 3))


def is_daylit(pixels: Bytes) -> bool:
    return bool(pixels[: len(pixels) // 4].mean() > DAYLIGHT)


def deepened(pixels: Bytes, rng: np.random.Generator) -> Bytes:
    """With true blacks, and perhaps a darker exposure."""
    black = np.quantile(pixels[::4, ::4], 0.005) / 255 * rng.uniform(0.7, 1)
    levels = ((np.linspace(0, 1, 256) - black).clip(0) / (1.001 - black)) ** rng.uniform(0.8, 1.6)
    return cast(Bytes, cv2.LUT(pixels, to_bytes(levels.astype(np.float32)[None])))


def thin_haze(haze: HazeSettings) -> HazeSettings:
    """The levels through which blacks still show. Denser ones would hide which look to restore."""
    levels = {
        name: level
        for name, level in haze.levels.items()
        if level.model != "fog" and level.density[1] <= MAX_THIN_DENSITY
    }
    return haze.model_copy(update={"levels": levels or haze.levels})


def under_cloud(pictures: list[Bytes], rng: np.random.Generator) -> list[Bytes]:
    """Target and inputs alike vanish upwards into cloud, as hills do in real fog.

    A network that has never seen this takes such a sky for a night behind haze, and blackens it.
    """
    side = len(pictures[0])
    rows = np.linspace(0, 1, side, dtype=np.float32)[:, None]
    height = rows + 0.3 * smooth_noise(rng, side, side, 3) - rng.uniform(0.2, 0.65)
    transmission = np.clip(height / rng.uniform(0.15, 0.5), 0, 1).astype(np.float32)
    shade = 1 - rng.uniform(0, 0.25) * smooth_noise(rng, side, side, 2)[..., None]
    colour = rng.uniform(0.65, 0.95) * (1 + rng.uniform(0, 0.07) * np.array([-1, 0, 1]))
    hidden = (scatter(to_floats(one), transmission, colour) * shade for one in pictures)
    return [to_bytes(one.astype(np.float32)) for one in hidden]
