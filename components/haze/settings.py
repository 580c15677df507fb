"""The versioned settings from which all synthetic haze is drawn."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from components.names import NAME_PATTERN
from components.settings import Range, Settings, Share, added


class Level(Settings):
    """For `fog`, density is opacity; otherwise it is the optical depth of the farthest point.

    `distance` leaves the nearest point clear. `ground` is scattering over open, level ground,
    whatever the picture shows. `smoke` drifts in banks, and its density is a mean.
    """

    model: Literal["scattering", "distance", "ground", "fog", "smoke"] = "scattering"
    density: Range
    weight: float = Field(1, gt=0)


class HazeSettings(Settings):
    seed: int = Field(0, ge=0)
    levels: dict[Annotated[str, Field(pattern=NAME_PATTERN)], Level] = Field(min_length=1)
    airlight: Range
    tint: Share
    angstrom: float = added(0, ge=0, le=4)
    even_share: Share
    patchy_share: Share
    noise: Share
    jpeg_share: Share
    jpeg_quality: Range
    max_side: int = Field(ge=32)

    @field_validator("airlight")
    @classmethod
    def _at_most_white(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[1] > 1:
            raise ValueError("airlight is a brightness from 0 to 1")
        return bounds
