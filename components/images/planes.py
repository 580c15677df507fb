"""Reading measurements with one value a pixel: thermal frames and depth maps."""

from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from components.images.decoding import check_size, head_of, open_image, opened
from components.images.levels import stretched
from components.images.metadata import upright
from components.images.picture import MAX_PIXELS, ImageError, NotAnImage
from components.images.reading import is_deep
from components.pixels import Floats

_MAX_GREY_CHROMA = 4  # the mean spread between channels that compression may give a grey map


def read_thermal(source: Path | bytes, max_pixels: int = MAX_PIXELS) -> Floats:
    """HxW in [0, 1], in steps of 1/255 so that an 8-bit copy reads back exactly the same.

    An 8-bit frame has been through a gain control already, and keeps its levels. A radiometric
    one is stretched from its coldest to its hottest sound pixel.
    """
    with opened(source) as file:
        image = _at_full_depth(file, max_pixels)
        deep = is_deep(image)
        return thermal_plane(np.asarray(image if deep else _without_palette(image).convert("L")))


def thermal_plane(values: NDArray[Any]) -> Floats:
    """What `read_thermal` gives for a frame that is in memory, HxW or HxWxC."""
    values = values[..., 0] if values.ndim == 3 else values
    levels = values if values.dtype == np.uint8 else stretched(values.astype(np.float32))
    return levels.astype(np.float32) / np.float32(255)


def read_depth(source: Path | bytes, max_pixels: int = MAX_PIXELS) -> Floats:
    """A depth, disparity or transmission map's own values, HxW; unknowns may be 0, inf or NaN."""
    with opened(source) as file:
        head = head_of(file)
        if head.startswith(np.lib.format.MAGIC_PREFIX):
            return _read_array(file, max_pixels)
        if head.startswith(b"MATLAB"):
            raise NotAnImage("MATLAB files are not read; save the map as .npy or 16-bit PNG")
        image = _without_palette(_at_full_depth(file, max_pixels))
        if Image.getmodebase(image.mode) != "L":
            if np.ptp(np.asarray(image.convert("RGB")), axis=2).mean() > _MAX_GREY_CHROMA:
                raise ImageError("a colour picture, not a depth map; export the raw values")
            image = image.convert("L")
        return np.array(image.convert("L") if image.mode == "LA" else image, np.float32)


def _without_palette(image: Image.Image) -> Image.Image:
    return image.convert("RGBA") if image.mode in ("P", "PA") else image


def _at_full_depth(file: IO[bytes], max_pixels: int) -> Image.Image:
    image = open_image(file, max_pixels)
    has_16_bit_channels = any(";16" in str(tile.args) for tile in image.tile)
    if is_deep(image) or not has_16_bit_channels or image.format not in ("PNG", "TIFF"):
        return upright(image)
    # Pillow keeps only the high byte of 16-bit RGB, which is all but constant in radiometric data.
    import cv2

    file.seek(0)
    grey = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_ANYDEPTH)
    if grey is None:
        raise ValueError("its 16-bit samples do not decode")
    return Image.fromarray(grey)


def _read_array(file: IO[bytes], max_pixels: int) -> Floats:
    npy = np.lib.format
    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    sides = shape if len(shape) == 2 else tuple(side for side in shape if side != 1)
    if len(sides) != 2 or 0 in sides or dtype.kind not in "uif":
        raise ImageError(f"a depth map is a 2-D array of numbers, not {dtype} of shape {shape}")
    check_size(sides[1], sides[0], max_pixels)
    file.seek(0)
    return np.ascontiguousarray(np.load(file, allow_pickle=False).reshape(sides), np.float32)
