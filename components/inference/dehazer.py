"""Pixels in, pixels out, whatever the model."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from components.errors import UsageError
from components.images import MAX_PIXELS, ImageTooLarge, Picture, thermal_plane
from components.inference.field import apply_field, finite
from components.inference.runtimes import Runtime
from components.models.configs import NetworkConfig
from components.models.dcp import dcp_field
from components.pixels import Bytes, Floats, resize, to_bytes, to_floats
from components.thermal import DOUBTS, Calibration, Placement, place_thermal

# A network that works on every pixel holds about 1.5 kB for each.
MAX_DIRECT_PIXELS = 4_200_000


@dataclass(frozen=True)
class Dehazer:
    _restore: Callable[..., Bytes]
    max_pixels: int = MAX_PIXELS
    # Whether one picture is too little work for several cores, so that they should take one each.
    is_light: bool = True
    takes_thermal: bool = False
    calibration: Calibration | None = None

    def __call__(self, image: Bytes, infrared: NDArray[Any] | None = None) -> Bytes:
        """`image` is uint8 RGB, H x W x 3. `infrared` is the thermal camera's frame as it came."""
        image = np.ascontiguousarray(image)
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            raise UsageError(f"A picture is uint8, H x W x 3, not {image.dtype}, {image.shape}.")
        if infrared is None or not self.takes_thermal:
            return self.restore(image)
        result, placement = self.picture(Picture(image), thermal_plane(infrared))
        if placement in DOUBTS:
            warnings.warn(f"Doubtful pair: {DOUBTS[placement]}", stacklevel=2)
        return result.pixels

    def restore(self, pixels: Bytes, thermal: Bytes | None = None) -> Bytes:
        """`thermal` is registered already. A model that takes none ignores it."""
        height, width = pixels.shape[:2]
        if height * width > self.max_pixels:
            raise ImageTooLarge(f"{width}x{height} is over this model's {self.max_pixels:,} pixels")
        if not self.takes_thermal:
            return self._restore(pixels)
        if thermal is None:
            raise UsageError("This model needs an infrared frame with each image.")
        return self._restore(pixels, thermal)

    def picture(
        self, picture: Picture, infrared: Floats | None
    ) -> tuple[Picture, Placement | None]:
        """Also gives how the thermal frame was put in place, if one was used."""
        thermal, placement = None, None
        if infrared is not None and self.takes_thermal:
            thermal, placement = place_thermal(picture.pixels, infrared, self.calibration)
        return replace(picture, pixels=self.restore(picture.pixels, thermal)), placement


def _by_prior(pixels: Bytes) -> Bytes:
    return apply_field(pixels, *dcp_field(pixels))


DCP = Dehazer(_by_prior)


def network_dehazer(
    config: NetworkConfig, runtime: Runtime, calibration: Calibration | None = None
) -> Dehazer:
    if size := config.working_size:
        restore, thermal = partial(_by_field, runtime, size), "infrared" in config.inputs
        return Dehazer(restore, takes_thermal=thermal, calibration=calibration)
    return Dehazer(partial(_directly, runtime), MAX_DIRECT_PIXELS, is_light=False)


def _by_field(runtime: Runtime, size: tuple[int, int], pixels: Bytes, *thermal: Bytes) -> Bytes:
    field = runtime(*(to_floats(resize(one, *size)) for one in (pixels, *thermal)))
    heat = [(field[..., 6:], one[..., 0]) for one in thermal]
    return apply_field(pixels, field[..., :3], field[..., 3:6], *heat)


def _directly(runtime: Runtime, pixels: Bytes) -> Bytes:
    return to_bytes(finite(runtime(to_floats(pixels))))
