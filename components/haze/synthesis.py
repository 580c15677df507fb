"""One hazy picture of a clear one, as a camera would record it."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from components.haze.depth import ground_depth, plausible_depth
from components.haze.fog import imgaug_fog
from components.haze.noise import smooth_noise
from components.haze.scattering import scatter
from components.haze.settings import HazeSettings, Level
from components.pixels import Bytes, Floats, to_bytes, to_floats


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
        depth = ground_depth(self.depth.shape, self.rng) if level.model == "ground" else self.depth
        transmission = self._transmission(depth * np.float32(density))
        return self._recorded(scatter(self.image, transmission, self._airlight()))

    def _pick_level(self) -> Level:
        levels = list(self.settings.levels.values())
        limits = np.cumsum([level.weight for level in levels])
        return levels[int(np.searchsorted(limits, self.rng.uniform(0, limits[-1])))]

    def _transmission(self, optical_depth: Floats) -> Floats:
        if self.rng.random() < self.settings.patchy_share:
            height, width = self.depth.shape
            patches = smooth_noise(self.rng, height, width, int(self.rng.integers(3, 8)))
            optical_depth *= 0.4 + 1.2 * patches
        return np.exp(-optical_depth)

    def _airlight(self) -> Floats:
        # Most haze is nearly neutral, so strong tints are the rare draws.
        tint = self.rng.uniform(-1, 1, 3) * self.settings.tint * self.rng.random() ** 2
        colour = self.rng.uniform(*self.settings.airlight) * (1 + tint)
        return np.minimum(colour, 1).astype(np.float32)

    def _recorded(self, hazy: Floats) -> Bytes:
        """Noise and rounding come after the haze: that is why dense haze loses information."""
        if self.settings.noise:
            sigma = self.settings.noise * self.rng.random() ** 2
            hazy += self.rng.standard_normal(hazy.shape, dtype=np.float32) * np.float32(sigma)
        pixels = to_bytes(hazy)
        if self.rng.random() < self.settings.jpeg_share:
            return _through_jpeg(pixels, round(self.rng.uniform(*self.settings.jpeg_quality)))
        return pixels


def _through_jpeg(pixels: Bytes, quality: int) -> Bytes:
    _, data = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cast(Bytes, cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
