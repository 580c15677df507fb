"""Reading a photo as a viewer shows it."""

from pathlib import Path

import numpy as np
from PIL import Image, JpegImagePlugin

from components.images.colour import as_rgb, is_grey
from components.images.decoding import open_image, opened
from components.images.levels import scaled
from components.images.metadata import lasting_exif, lasting_xmp, upright
from components.images.picture import MAX_PIXELS, Picture
from components.pixels import Bytes


def read(source: Path | bytes, max_pixels: int = MAX_PIXELS) -> Picture:
    """The first or primary frame of a file or of its bytes. Raises only `ImageError`."""
    with opened(source) as file:
        stored = open_image(file, max_pixels)
        image, alpha = _split_alpha(upright(stored))
        if is_deep(image):
            image = Image.fromarray(scaled(np.asarray(image, np.float32), image.mode == "F"))
        profile = stored.info.get("icc_profile")
        rgb, kept_profile = as_rgb(image, profile if isinstance(profile, bytes) else b"")
        nclx = None if profile else stored.info.get("nclx_profile")
        return Picture(
            pixels=np.array(rgb),
            alpha=alpha,
            format=str(stored.format),
            grey=is_grey(image),
            icc_profile=kept_profile,
            # In a PNG, a profile or an sRGB chunk overrides the gamma.
            png_gamma=None if profile or "srgb" in stored.info else stored.info.get("gamma"),
            heif_colour=(nclx["color_primaries"], nclx["transfer_characteristics"])
            if nclx
            else None,
            exif=lasting_exif(stored),
            xmp=lasting_xmp(stored),
            subsampled=JpegImagePlugin.get_sampling(stored) == 2,
        )


def is_deep(image: Image.Image) -> bool:
    """Whether it is one channel of more than 8 bits, which Pillow's `convert` would clip."""
    return image.mode.startswith(("I", "F"))


def _split_alpha(image: Image.Image) -> tuple[Image.Image, Bytes | None]:
    if not image.has_transparency_data:
        return image, None
    if is_deep(image):
        opaque = np.asarray(image) != image.info["transparency"]
        return image, opaque.astype(np.uint8) * np.uint8(255)
    both = image.convert("RGBA")
    return both.convert("L" if is_grey(image) else "RGB"), np.array(both.getchannel("A"))
