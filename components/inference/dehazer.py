"""Pixels in, pixels out, whatever the model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from components.images import MAX_PIXELS, ImageTooLarge, Picture
from components.inference.field import apply_field, finite
from components.inference.runtimes import Runtime
from components.models.configs import NetworkConfig
from components.models.dcp import dcp_field
from components.pixels import Bytes, resize, to_bytes, to_floats

# A network that works on every pixel holds about 1.5 kB for each.
MAX_DIRECT_PIXELS = 4_200_000


@dataclass(frozen=True)
class Dehazer:
    _restore: Callable[..., Bytes]
    max_pixels: int = MAX_PIXELS
    # Whether one picture is too little work for several cores, so that they should take one each.
    is_light: bool = True

    def __call__(self, pixels: Bytes) -> Bytes:
        height, width = pixels.shape[:2]
        if height * width > self.max_pixels:
            raise ImageTooLarge(
                f"{width}x{height} is more than the {self.max_pixels:,} pixels that this model takes"
            )
        return self._restore(pixels)

    def picture(self, picture: Picture) -> Picture:
        return replace(picture, pixels=self(picture.pixels))


def _by_prior(pixels: Bytes) -> Bytes:
    return apply_field(pixels, *dcp_field(pixels))


DCP = Dehazer(_by_prior)


def network_dehazer(config: NetworkConfig, runtime: Runtime) -> Dehazer:
    if config.fixed_size:
        return Dehazer(partial(_by_field, runtime, config.fixed_size))
    return Dehazer(partial(_directly, runtime), MAX_DIRECT_PIXELS, is_light=False)


def _by_field(runtime: Runtime, size: tuple[int, int], pixels: Bytes) -> Bytes:
    field = runtime(to_floats(resize(pixels, *size)))
    return apply_field(pixels, field[..., :3], field[..., 3:])


def _directly(runtime: Runtime, pixels: Bytes) -> Bytes:
    return to_bytes(finite(runtime(to_floats(pixels))))
