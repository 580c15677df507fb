"""Orientation, and the part of a file's metadata that is still true of a processed picture."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from PIL import Image
from PIL.ExifTags import IFD, Base

Tags = Mapping[int, object]

_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# The main directory also describes how the source's pixels were stored, so its tags are opt-in.
_MAIN_TAGS = {
    Base.Artist,
    Base.Copyright,
    Base.DateTime,
    Base.DateTimeOriginal,
    Base.ImageDescription,
    Base.Make,
    Base.Model,
    Base.ResolutionUnit,
    Base.XResolution,
    Base.YResolution,
}
# Maker notes hold previews and file offsets; the sizes may be those from before the rotation.
_STALE_TAGS = {Base.MakerNote, Base.ExifImageWidth, Base.ExifImageHeight, IFD.Interop}
_MAX_BLOCK_BYTES = 65_000  # one JPEG segment
_MAX_TAG_BYTES = 2_000
_XMP_ORIENTATION = re.compile(
    rb"""\stiff:Orientation=["']\d["']|<tiff:Orientation>\s*\d\s*</tiff:Orientation>"""
)
_XMP_EMBEDDED_MEDIA = re.compile(rb":Thumbnails|Container:Directory|MicroVideo|HasExtendedXMP")


def upright(image: Image.Image) -> Image.Image:
    """Decode and turn. `ImageOps.exif_transpose` would fail a sound picture for a damaged tag."""
    image.load()
    transpose = None
    with suppress(Exception):
        transpose = _TRANSPOSES.get(image.getexif().get(Base.Orientation, 1))
    return image if transpose is None else image.transpose(transpose)


def lasting_exif(image: Image.Image) -> bytes:
    """Camera, capture time and GPS, without the orientation or thumbnails."""
    main: Tags = {}
    directories: dict[int, Tags] = {}
    with suppress(Exception):  # keep what was read before the damage
        exif = image.getexif()
        main = {tag: _as_stored(exif[tag]) for tag in _MAIN_TAGS if tag in exif}
        for pointer in (IFD.Exif, IFD.GPSInfo):
            tags = exif.get_ifd(pointer)
            directories[pointer] = {tag: _as_stored(tags[tag]) for tag in tags.keys() - _STALE_TAGS}
    if block := _serialised(main, directories):
        return block

    # Cameras do write mistyped and oversized tags. One of them must not cost the others.
    def in_directory(pointer: int, tags: Tags) -> bytes:
        return _serialised({}, {pointer: tags})

    return _serialised(
        _sound(main, partial(_serialised, directories={})),
        {at: _sound(tags, partial(in_directory, at)) for at, tags in directories.items()},
    )


def _as_stored(value: object) -> object:
    """Pillow reads text as Latin-1 but writes ASCII, which would turn accents into `?`."""
    return value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value


def _sound(tags: Tags, serialise: Callable[[Tags], bytes]) -> Tags:
    return {
        tag: value
        for tag, value in tags.items()
        if 0 < len(serialise({tag: value})) <= _MAX_TAG_BYTES
    }


def _serialised(main: Tags, directories: Mapping[int, Tags]) -> bytes:
    """Empty when there is nothing to write, or it cannot be written."""
    exif = Image.Exif()
    exif.update(main)
    exif.update({pointer: tags for pointer, tags in directories.items() if tags})
    with suppress(Exception):
        if exif and len(block := exif.tobytes()) <= _MAX_BLOCK_BYTES:
            return block
    return b""


def lasting_xmp(image: Image.Image) -> bytes:
    """Drones and editors keep position and time here. Dropped if it lists embedded media."""
    xmp = image.info.get("xmp")
    if not isinstance(xmp, bytes) or len(xmp) > _MAX_BLOCK_BYTES or _XMP_EMBEDDED_MEDIA.search(xmp):
        return b""
    return _XMP_ORIENTATION.sub(b"", xmp)
