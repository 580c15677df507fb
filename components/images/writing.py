"""Writing a picture with its look and metadata intact."""

import io
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from components.files import replacing
from components.images.colour import to_srgb
from components.images.formats import SUFFIXES, Format, format_named, load_plugin
from components.images.picture import ImageError, Picture


def write(picture: Picture, path: Path) -> None:
    """Atomically, in the format that the suffix names, or else in the picture's own."""
    try:
        # Pillow lets other threads run only while it encodes into a real file.
        with replacing(path) as partial, partial.open("w+b") as file:
            _save(picture, SUFFIXES.get(path.suffix.lower()), file)
            _check_not_cut_off(file)
    except ImageError as error:
        raise ImageError(f"{path}: {error}") from error
    except OSError as error:
        raise ImageError(f"{path}: cannot be written ({error.strerror})") from error


def encode(picture: Picture, format: str | None = None) -> bytes:
    """A file's bytes, the same every time. The format defaults to the picture's own."""
    file = io.BytesIO()
    _save(picture, format, file)
    return file.getvalue()


def _check_not_cut_off(file: IO[bytes]) -> None:
    """Pillow overlooks a last write that a full disk cut short. One more byte fails there."""
    end = file.seek(0, io.SEEK_END)
    file.write(b"\0")
    file.flush()
    file.truncate(end)


def _save(picture: Picture, format: str | None, file: IO[bytes]) -> None:
    target = format_named(format or picture.format)
    height, width = picture.pixels.shape[:2]
    if max(height, width) > target.max_side:
        raise ImageError(
            f"{target.name} holds at most {target.max_side} pixels a side, and the image is "
            f"{width}x{height}; use PNG or TIFF"
        )
    loses_profile = picture.icc_profile and (picture.grey or not target.holds_profile)
    loses_gamma = picture.png_gamma and target.name != "PNG"
    if loses_profile or loses_gamma:
        picture = to_srgb(picture)
    load_plugin(target.name)
    image = _as_image(picture, target)
    try:
        image.save(file, target.name, **_options(picture, target))
    except (OSError, ValueError, RuntimeError) as error:
        if getattr(error, "errno", None):  # the disk's fault, not the encoder's
            raise
        raise ImageError(f"{width}x{height} cannot be saved as {target.name} ({error})") from error


def _as_image(picture: Picture, target: Format) -> Image.Image:
    image = Image.fromarray(picture.pixels)
    if picture.grey:
        image = image.convert("L")
    if picture.alpha is None:
        return image
    alpha = picture.alpha
    if not target.holds_alpha:  # the colours under transparent pixels were never meant to be seen
        white = Image.new(image.mode, image.size, "white")
        return Image.composite(image, white, Image.fromarray(alpha))
    if target.name == "GIF":  # one transparent palette entry, which Pillow makes only from RGBA
        opaque = alpha >= 128
        rgba = np.dstack([np.asarray(image.convert("RGB")), np.full_like(alpha, 255)])
        return Image.fromarray(rgba * opaque[..., None])
    image.putalpha(Image.fromarray(alpha))
    return image


def _options(picture: Picture, target: Format) -> dict[str, object]:
    metadata = {"icc_profile": picture.icc_profile, "exif": picture.exif, "xmp": picture.xmp}
    options = {**target.options, **{key: value for key, value in metadata.items() if value}}
    if target.name == "JPEG":
        options["subsampling"] = "4:2:0" if picture.subsampled and not picture.grey else "4:4:4"
    elif target.name == "PNG":
        options["pnginfo"] = chunks = PngImagePlugin.PngInfo()
        if picture.png_gamma:
            chunks.add(b"gAMA", round(picture.png_gamma * 100_000).to_bytes(4))
        if picture.xmp:
            chunks.add_itxt("XML:com.adobe.xmp", picture.xmp)
    elif target.name == "HEIF" and picture.heif_colour:
        options["color_primaries"], options["transfer_characteristics"] = picture.heif_colour
        options |= {"matrix_coefficients": 6, "full_range_flag": 1}  # the encoder's own YCbCr
    elif target.name == "TIFF" and picture.xmp:
        options["exif"] = tags = Image.Exif()
        tags.load(picture.exif)
        tags[ExifTags.Base.XMLPacket] = picture.xmp
    return options
