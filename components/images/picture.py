"""A decoded picture, and the ways in which getting one can fail."""

from dataclasses import dataclass, field

from components.errors import UnhazeError
from components.pixels import Bytes

MAX_PIXELS = 200_000_000


class ImageError(UnhazeError):
    """An image could not be read or written."""


class NotAnImage(ImageError):
    """The content is in none of the supported formats."""


class CorruptImage(ImageError):
    """The content is empty, truncated or damaged."""


class ImageTooLarge(ImageError):
    """The header declares more pixels than are allowed."""


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright pixels, and what the writer needs to give a result the same look and metadata."""

    pixels: Bytes  # HxWx3
    alpha: Bytes | None = None  # HxW
    format: str = "PNG"
    grey: bool = False  # is written with one channel
    icc_profile: bytes = field(default=b"", repr=False)  # of `pixels`; none means sRGB
    png_gamma: float | None = None
    heif_colour: tuple[int, int] | None = None  # H.273 codes of the primaries and transfer curve
    exif: bytes = field(default=b"", repr=False)
    xmp: bytes = field(default=b"", repr=False)
    subsampled: bool = False  # came from a JPEG that had already halved its colour resolution
