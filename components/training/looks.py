"""A clear training scene in a random look, and under haze."""

from typing import cast

import cv2
import numpy as np

from components.haze.noise import smooth_noise
from components.haze.scattering import scatter
from components.haze.settings import HazeSettings
from components.haze.synthesis import Weather
from components.pixels import Bytes, Floats, to_bytes, to_floats
from components.recipes.schema import SampleSettings
from components.training.tones import deepened, is_daylit, is_night, jittered, punchy

MAX_THIN_DENSITY = 3
CLOUD_SHARE = 0.5
MIN_EXPOSURE = 0.3


class Looks:
    def __init__(self, settings: SampleSettings, haze: HazeSettings) -> None:
        self._settings, self._haze, self._thin_haze = settings, haze, thin_haze(haze)

    def draw(
        self,
        clear: Bytes,
        depth: Floats | None,
        count: int,
        untouched: bool,
        rng: np.random.Generator,
    ) -> list[Bytes]:
        """The scene in one random look: first clear, then under `count` draws of haze."""
        settings = self._settings
        punchy_share = settings.punchy_share
        if settings.punchy_sky_share is not None and is_daylit(clear):
            punchy_share = settings.punchy_sky_share
        if rng.random() < punchy_share and not is_night(clear):
            clear = punchy(clear, rng)
        if settings.jitter:
            clear = jittered(clear, settings.jitter, rng)
        # Untouched samples are few, and must show what other cameras' clear pictures look like.
        deep = rng.random() < settings.deepened_share * (1 + untouched)
        if deep := deep and (untouched or is_daylit(clear)):
            clear = deepened(clear, rng)
        weather = Weather.over(clear, depth, self._thin_haze if deep else self._haze, rng)
        pictures = [clear, *(weather.draw() for _ in range(count))]
        if deep and rng.random() < CLOUD_SHARE:
            pictures = under_cloud(pictures, rng)
        if rng.random() < settings.dim_share:
            exposure = rng.uniform(MIN_EXPOSURE, 1)
            pictures = [cast(Bytes, cv2.convertScaleAbs(one, alpha=exposure)) for one in pictures]
        return pictures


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
