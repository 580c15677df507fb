"""The file formats that are accepted. Pillow's other decoders never see a user's bytes."""

import importlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from components.images.picture import ImageError

SIGNATURE_BYTES = 64


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    media_type: str
    signature: bytes  # a pattern for the file's first bytes
    max_side: int = 2**31 - 1
    holds_alpha: bool = True
    holds_profile: bool = True
    options: Mapping[str, object] = field(default_factory=dict)


_FORMATS = (
    Format(
        "JPEG",
        (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
        "image/jpeg",
        rb"\xff\xd8\xff",
        max_side=65_500,
        holds_alpha=False,
        options={"quality": 95},
    ),
    Format("PNG", (".png",), "image/png", rb"\x89PNG", options={"compress_level": 1}),
    Format(
        "WEBP",
        (".webp",),
        "image/webp",
        rb"RIFF....WEBP",
        max_side=16_383,
        options={"quality": 95, "method": 2},
    ),
    Format(
        "AVIF",
        (".avif",),
        "image/avif",
        rb"....ftyp(....)*?avi[fs]",  # before HEIF, whose generic brands it may also carry
        max_side=32_768,
        # The bytes depend on the number of threads, so it is not left to the machine.
        options={"quality": 90, "speed": 8, "max_threads": 4},
    ),
    Format(
        "HEIF",
        (".heic", ".heif", ".hif"),
        "image/heic",
        rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
        max_side=16_384,
        # x265's quality scale is steep: 70 is finer than a phone's own files.
        options={"quality": 70, "enc_params": {"preset": "ultrafast"}},
    ),
    # Uncompressed, because Pillow's compressing TIFF writer cannot store capture time or GPS.
    Format("TIFF", (".tif", ".tiff"), "image/tiff", rb"II[*+]\0|MM\0[*+]"),
    Format(
        "BMP", (".bmp",), "image/bmp", rb"BM.{13}\0\0\0", holds_alpha=False, holds_profile=False
    ),
    Format("GIF", (".gif",), "image/gif", rb"GIF8[79]a", max_side=65_535, holds_profile=False),
    Format(
        "PPM",
        (".ppm", ".pgm", ".pnm"),
        "image/x-portable-anymap",
        rb"P[1-6f]\s+[#\d]",
        holds_alpha=False,
        holds_profile=False,
    ),
)
FORMATS = {format.name: format for format in _FORMATS}
SUFFIXES = {suffix: format.name for format in _FORMATS for suffix in format.suffixes}


def format_named(name: str) -> Format:
    """By Pillow's name or by a suffix without its dot, in any case: `JPEG`, `jpg`, `heic`."""
    try:
        return FORMATS[SUFFIXES.get(f".{name.lower()}", name.upper())]
    except KeyError:
        raise ImageError(f"unknown format {name!r}; use one of {', '.join(FORMATS)}") from None


def media_type(format: str) -> str:
    return format_named(format).media_type


def identify(head: bytes) -> str | None:
    """The format of a file that starts with `head`, whatever the file is called."""
    return next((f.name for f in _FORMATS if re.match(f.signature, head, re.DOTALL)), None)


@cache
def load_plugin(name: str) -> None:
    """Import one codec. Left to itself, Pillow imports all forty to find a rarer one."""
    if name == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    else:
        importlib.import_module(f"PIL.{'WebP' if name == 'WEBP' else name.title()}ImagePlugin")
