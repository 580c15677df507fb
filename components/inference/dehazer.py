"""Pixels in, pixels out, whatever the model."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from components.errors import UsageError
from components.images import Picture, thermal_plane
from components.inference.field import apply_field, at_strength
from components.inference.runtimes import Runtime
from components.inference.steadying import CELLS, Steadier, cells_of
from components.inference.tiles import dehaze_in_tiles
from components.models.configs import FFAConfig, NetworkConfig, SwiftConfig
from components.models.dcp import dcp_field
from components.pixels import Bytes, Floats, resize, to_floats
from components.thermal import DOUBTS, Calibration, Placement, find_placement, thermal_input

MAX_STRENGTH = 2


def checked_strength(strength: float) -> float:
    if not 0 <= strength <= MAX_STRENGTH:
        raise UsageError(f"The strength is from 0 to {MAX_STRENGTH}, not {strength}.")
    return strength


@dataclass(frozen=True)
class Dehazer:
    # From the picture, and any thermal frame, to a field; or, if not `is_light`, to the result.
    _estimate: Callable[..., NDArray[Any]]
    # One picture is then too little work for several cores, so they should take one each.
    is_light: bool = True
    takes_thermal: bool = False
    calibration: Calibration | None = None
    strength: float = 1
    # Set if the field has one gain for all colours, and needs only a thumbnail of this side.
    plain_thumbnail: int | None = None

    def at(self, strength: float) -> "Dehazer":
        """0 changes nothing, 1 is the model's own result, and 2 is twice its change."""
        return replace(self, strength=checked_strength(strength))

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

    def restore(
        self, pixels: Bytes, thermal: Bytes | None = None, steadier: Steadier | None = None
    ) -> Bytes:
        """`thermal` is registered already. A model that takes none ignores it."""
        if not self.is_light:
            return self._restore_directly(pixels, steadier)
        if self.takes_thermal and thermal is None:
            raise UsageError("This model needs an infrared frame with each image.")
        thermal = thermal if self.takes_thermal else None
        field = self.field(pixels, thermal)
        return apply_field(
            pixels, steadier(cells_of(pixels), field) if steadier else field, thermal
        )

    def field(self, pixels: Bytes, thermal: Bytes | None = None) -> Floats:
        inputs = [pixels] if thermal is None else [pixels, thermal]
        return at_strength(self._estimate(*inputs), self.strength)

    def _restore_directly(self, pixels: Bytes, steadier: Steadier | None) -> Bytes:
        result = self._estimate(pixels)
        cv2.addWeighted(result, self.strength, pixels, 1 - self.strength, 0, dst=result)
        if steadier is None:
            return result
        after, before = (resize(to_floats(one), CELLS, CELLS) for one in (result, pixels))
        drift = steadier(cells_of(pixels), after - before) - (after - before)
        return apply_field(result, np.dstack([np.ones_like(drift), drift]))

    def picture(
        self, picture: Picture, infrared: Floats | None
    ) -> tuple[Picture, Placement | None]:
        """Also gives how the thermal frame was put in place, if one was used."""
        thermal, placement = None, None
        if infrared is not None and self.takes_thermal:
            matrix, placement = find_placement(picture.pixels, infrared, self.calibration)
            thermal = thermal_input(infrared, matrix, picture.pixels.shape)
        return replace(picture, pixels=self.restore(picture.pixels, thermal)), placement


DCP = Dehazer(dcp_field)


def network_dehazer(
    config: NetworkConfig, runtime: Runtime, calibration: Calibration | None = None
) -> Dehazer:
    if isinstance(config, FFAConfig):
        return Dehazer(partial(dehaze_in_tiles, runtime, config), is_light=False)
    estimate = partial(_field_of, runtime, config.thumbnail)
    if isinstance(config, SwiftConfig):
        return Dehazer(estimate, plain_thumbnail=config.thumbnail)
    return Dehazer(estimate, takes_thermal="infrared" in config.inputs, calibration=calibration)


def _field_of(runtime: Runtime, side: int, *inputs: Bytes) -> Floats:
    return runtime(*(to_floats(resize(one, side, side)) for one in inputs))[0]
