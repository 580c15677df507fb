"""One hazy picture of a clear one, as a camera would record it."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from components.haze.depth import ground_depth, plausible_depth
from components.haze.fog import imgaug_fog
from components.haze.noise import sensor_noise, smooth_noise, unit_range
from components.haze.scattering import YELLOW_TO_BLUE, scatter
from components.haze.settings import HazeSettings, Level
from components.haze.smoke import smoke
from components.pixels import Bytes, Floats, to_bytes, to_floats

MIN_SKY = 0.5


@dataclass(frozen=True)
class Weather:
    """Draws haze over one scene. Its pictures share the scene's depth, as real ones would."""

    image: Floats
    depth: Floats
    settings: HazeSettings
    rng: np.random.Generator

    @classmethod
    def over(
        cls, clear: Bytes, depth: Floats | None, settings: HazeSettings, rng: np.random.Generator
    ) -> "Weather":
        image = to_floats(clear)
        return cls(image, plausible_depth(image, rng) if depth is None else depth, settings, rng)

    def draw(self, level: Level | None = None) -> Bytes:
        """A picture at `level`, or at one picked by the levels' weights."""
        level = level or self._pick_level()
        density = self.rng.uniform(*level.density)
        if level.model == "fog":
            return self._recorded(imgaug_fog(self.image, self.rng, density))
        if level.model == "smoke":
            return self._recorded(
                smoke(self.image, self.depth, self.rng, density, self._angstrom(level))
            )
        transmission = self._transmission(self._depth_for(level) * np.float32(density))
        airlight = self._airlight(level)
        return self._recorded(scatter(self.image, transmission, airlight, self._angstrom(level)))

    def _pick_level(self) -> Level:
        levels = list(self.settings.levels.values())
        limits = np.cumsum([level.weight for level in levels])
        return levels[int(np.searchsorted(limits, self.rng.uniform(0, limits[-1])))]

    def _depth_for(self, level: Level) -> Floats:
        if level.model == "ground":
            return ground_depth(self.depth.shape, self.rng)
        if level.model == "distance":
            return unit_range(self.depth) ** np.float32(self.rng.uniform(1, 2))
        if self.rng.random() < self.settings.even_share:
            # As through a long lens: most of the haze lies before the whole scene.
            return self.depth + (1 - self.depth) * self.rng.uniform(0, 0.9)
        return self.depth

    def _transmission(self, optical_depth: Floats) -> Floats:
        if self.rng.random() < self.settings.patchy_share:
            height, width = self.depth.shape
            patches = smooth_noise(self.rng, height, width, int(self.rng.integers(3, 8)))
            optical_depth *= 0.4 + 1.2 * patches
        return np.exp(-optical_depth)

    def _airlight(self, level: Level) -> Floats:
        # Most haze is nearly neutral, so strong tints are the rare draws.
        hue = self.rng.uniform(-0.7, 1) * YELLOW_TO_BLUE + self.rng.uniform(-0.3, 0.3, 3)
        tint = hue * self.settings.tint * max(0, self.rng.uniform(-1, 1)) ** 1.5
        brightness = self.rng.uniform(*self.settings.airlight)
        if level.model == "distance":
            # Such haze is as bright as the sky behind it. Otherwise, models learn to darken skies.
            far = self.image[::4, ::4][self.depth[::4, ::4] >= 0.9 * self.depth[::4, ::4].max()]
            sky = float(np.median(far.mean(1)))
            brightness = sky if sky > MIN_SKY else brightness
        return cast(Floats, np.minimum(brightness * (1 + tint), 1).astype(np.float32))

    def _angstrom(self, level: Level) -> float:
        """Smoke is always fine particles. Half of all other haze is droplets, which are white."""
        largest = self.settings.angstrom
        return largest and largest * max(
            0, self.rng.uniform(0 if level.model == "smoke" else -1, 1)
        )

    def _recorded(self, hazy: Floats) -> Bytes:
        """Noise and rounding come after the haze: that is why dense haze loses information."""
        if self.settings.noise:
            hazy += sensor_noise(self.rng, hazy.shape) * (
                self.settings.noise * self.rng.random() ** 2
            )
        pixels = to_bytes(hazy)
        if self.rng.random() < self.settings.jpeg_share:
            return _through_jpeg(pixels, round(self.rng.uniform(*self.settings.jpeg_quality)))
        return pixels


def _through_jpeg(pixels: Bytes, quality: int) -> Bytes:
    _, data = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cast(Bytes, cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
