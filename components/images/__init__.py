"""The one image reader and writer, for the command line, training and HTTP."""

from components.images.colour import to_srgb
from components.images.finding import find_files, find_images
from components.images.formats import SUFFIXES, media_type
from components.images.picture import (
    MAX_PIXELS,
    CorruptImage,
    ImageError,
    ImageTooLarge,
    NotAnImage,
    Picture,
)
from components.images.planes import read_depth, read_thermal, thermal_plane
from components.images.reading import read
from components.images.writing import encode, write

__all__ = [
    "MAX_PIXELS",
    "SUFFIXES",
    "CorruptImage",
    "ImageError",
    "ImageTooLarge",
    "NotAnImage",
    "Picture",
    "encode",
    "find_files",
    "find_images",
    "media_type",
    "read",
    "read_depth",
    "read_thermal",
    "thermal_plane",
    "to_srgb",
    "write",
]
