"""From untrusted bytes to a Pillow image, with every failure turned into an `ImageError`."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from PIL import Image, ImageFile, UnidentifiedImageError

from components.images.formats import FORMATS, SIGNATURE_BYTES, identify, load_plugin
from components.images.picture import (
    MAX_PIXELS,
    CorruptImage,
    ImageError,
    ImageTooLarge,
    NotAnImage,
)

# Pillow has these only as process-wide settings. Its own size limit is below ours, and it warns,
# without naming the file, about oversized images and damaged metadata, which are handled here.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")


@contextmanager
def opened(source: Path | bytes) -> Iterator[IO[bytes]]:
    """The source as a file. Whatever fails in the block becomes an `ImageError` that names it."""
    label = "" if isinstance(source, bytes) else f"{source}: "
    try:
        file = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
    except OSError as error:
        raise ImageError(f"{label}cannot be read ({error.strerror})") from error
    try:
        with file:
            yield file
    except ImageError as error:
        raise type(error)(f"{label}{error}") from None
    except (Image.DecompressionBombError, MemoryError) as error:
        raise ImageTooLarge(f"{label}the image has too many pixels to decode") from error
    except UnidentifiedImageError as error:
        raise CorruptImage(f"{label}the image's header is corrupt or unsupported") from error
    except Exception as error:  # decoders raise nearly every built-in type on damaged input
        detail = " ".join(str(error).split()) or type(error).__name__
        raise CorruptImage(f"{label}the image is truncated or corrupt ({detail})") from error


def head_of(file: IO[bytes]) -> bytes:
    file.seek(0)
    head = file.read(SIGNATURE_BYTES)
    file.seek(0)
    return head


def open_image(file: IO[bytes], max_pixels: int) -> ImageFile.ImageFile:
    """The image with its header checked and its pixels not yet decoded."""
    head = head_of(file)
    if not head:
        raise CorruptImage("the image is empty (0 bytes)")
    format = identify(head)
    if format is None:
        raise NotAnImage(f"not an image in a supported format ({', '.join(FORMATS)})")
    load_plugin(format)
    image = Image.open(file, formats=[format])
    check_size(image.width, image.height, max_pixels)
    if format == "PNG":
        image.verify()  # decoding alone skips the checksums, and would pass flipped bits
        image = Image.open(file, formats=[format])
    image.format = format  # MPO is a JPEG with more pictures appended
    return image


def check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise ImageTooLarge(
            f"the image is {width}x{height}, over the limit of {max_pixels / 1e6:g} megapixels"
        )
