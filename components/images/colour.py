"""Colour profiles: which travel with the pixels, and which are converted to sRGB."""

import io
from dataclasses import replace
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from components.images.picture import Picture

_SRGB_GAMMA = 1 / 2.2
_GREYS = [(level, level, level) for level in range(0, 256, 15)]
_PRIMARIES = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
_GREY_TOLERANCE = 10  # Adobe RGB's pure 2.2 curve is up to 9 levels from sRGB's


def as_rgb(image: Image.Image, profile: bytes) -> tuple[Image.Image, bytes]:
    """The image in RGB, and the profile that its values are then in; none means sRGB.

    Display P3 and the like are left as they are: converting them would clip their vivid colours
    for good, and their values look to a network like any other photo's.
    """
    mode = "CMYK" if image.mode == "CMYK" else "L" if is_grey(image) else "RGB"
    if mode == "L" and profile[16:20] == b"RGB ":  # the colour space in the profile's header
        mode = "RGB"
    transform = _transform_to_srgb(profile, mode) if profile else None
    if transform is None:
        return _in_mode(image, "RGB"), b""
    if mode == "RGB" and not is_grey(image) and _resembles_srgb(profile):
        return _in_mode(image, "RGB"), profile
    return transform.apply(_in_mode(image, mode)), b""


def is_grey(image: Image.Image) -> bool:
    if image.mode == "P":
        palette = image.getpalette() or []
        return palette[0::3] == palette[1::3] == palette[2::3]
    return Image.getmodebase(image.mode) == "L"


def to_srgb(picture: Picture) -> Picture:
    """The same look with no profile or gamma, for a place that cannot carry one."""
    pixels = picture.pixels
    if picture.icc_profile and (transform := _transform_to_srgb(picture.icc_profile, "RGB")):
        pixels = np.array(transform.apply(Image.fromarray(pixels)))
    elif picture.png_gamma and abs(picture.png_gamma - _SRGB_GAMMA) > 0.01:
        curve = np.linspace(0, 1, 256) ** (_SRGB_GAMMA / picture.png_gamma)
        pixels = np.rint(255 * curve).astype(np.uint8)[pixels]
    return replace(picture, pixels=pixels, icc_profile=b"", png_gamma=None)


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)  # `convert` always copies


@lru_cache(maxsize=8)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is broken or meant for another mode, which viewers ignore too."""
    try:
        return ImageCms.buildTransform(
            ImageCms.getOpenProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
        )
    except ImageCms.PyCMSError:
        return None


@lru_cache(maxsize=8)
def _resembles_srgb(profile: bytes) -> bool:
    """Whether greys are as bright as in sRGB, and red, green and blue are what they say."""
    probe = np.array([_GREYS + _PRIMARIES], np.uint8)
    shown = to_srgb(Picture(probe, icc_profile=profile)).pixels[0].astype(int)
    greys, primaries = shown[: len(_GREYS)], shown[len(_GREYS) :]
    return bool(
        np.abs(greys - _GREYS).max() <= _GREY_TOLERANCE
        and primaries.argmax(axis=1).tolist() == [0, 1, 2]
    )
