import io
import resource
import struct
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from components import images
from components.images import CorruptImage, ImageError, ImageTooLarge, NotAnImage, Picture, write

FORMATS = sorted(set(images.SUFFIXES.values()))
WITH_METADATA = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"]
TAKEN = "2021:03:04 05:06:07"


def gradient(height=24, width=33):
    y, x = np.mgrid[:height, :width]
    return np.dstack([40 + 3 * x, 200 - 4 * y, 90 + x + y]).astype(np.uint8)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        file, format, **options
    )
    return file.getvalue()


def error_between(first, second):
    return np.abs(first.astype(int) - second).mean()


def profile_with(primaries):
    """sRGB's profile with other red, green and blue, each in XYZ."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries, strict=True):
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)


P3 = profile_with([(0.5151, 0.2412, -0.0011), (0.292, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)])
BGR = profile_with([(0.1431, 0.0606, 0.7141), (0.3851, 0.7169, 0.0971), (0.4361, 0.2225, 0.0139)])


def linear_grey_profile():
    tags = {
        b"wtpt": b"XYZ \0\0\0\0" + struct.pack(">3i", 63190, 65536, 54061),
        b"kTRC": b"curv" + bytes(8),
    }
    table = struct.pack(">I4sII4sII", 2, b"wtpt", 156, 20, b"kTRC", 176, 12)
    header = struct.pack(">I", 188) + P3[4:16] + b"GRAY" + P3[20:128]
    return header + table + b"".join(tags.values())


def camera_exif(orientation=6):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    exif[IFD.Exif] = {Base.DateTimeOriginal: TAKEN, Base.MakerNote: b"stale preview"}
    exif[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (48.0, 51.0, 29.5)}
    return exif


@cache
def sample(format):
    exif = camera_exif(1).tobytes()
    return images.encode(Picture(gradient(), exif=exif, icc_profile=P3), format)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("size", [(1, 1), (23, 33)])
def test_round_trip_is_faithful_and_deterministic(format, size):
    picture = Picture(gradient(*size))
    content = images.encode(picture, format)
    back = images.read(content)
    assert (back.format, back.pixels.shape, back.alpha) == (format, (*size, 3), None)
    assert error_between(back.pixels, picture.pixels) < 3
    assert images.encode(picture, format) == content
    assert images.media_type(format).startswith("image/")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
def test_every_orientation_is_shown_upright(format):
    upright = gradient()
    stored_as = {
        2: upright[:, ::-1],
        3: upright[::-1, ::-1],
        4: upright[::-1],
        5: upright.swapaxes(0, 1),
        6: np.rot90(upright),
        7: upright[::-1, ::-1].swapaxes(0, 1),
        8: np.rot90(upright, -1),
    }
    for orientation, stored in stored_as.items():
        content = saved(stored.copy(), format, exif=camera_exif(orientation).tobytes())
        assert error_between(images.read(content).pixels, upright) < 3, orientation


@pytest.mark.parametrize("format", WITH_METADATA)
def test_time_and_place_survive_but_orientation_and_previews_do_not(format):
    xmp = b'<x:xmpmeta><rdf:Description tiff:Orientation="6" drone:Altitude="80"/></x:xmpmeta>'
    picture = images.read(saved(gradient(), "JPEG", exif=camera_exif(), xmp=xmp))
    once = images.encode(picture, format)
    twice = images.encode(images.read(once), "JPEG")
    for content in (once, twice):
        exif = Image.open(io.BytesIO(content)).getexif()
        assert exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] == TAKEN
        assert exif.get_ifd(IFD.GPSInfo)[GPS.GPSLatitude] == (48, 51, 29.5)
        assert exif.get(Base.Orientation, 1) == 1
        assert b"stale preview" not in content
        assert b'drone:Altitude="80"' in content
        assert images.read(content).pixels.shape == (33, 24, 3)


def test_oversized_or_damaged_metadata_does_not_cost_the_picture():
    exif = camera_exif()
    exif[Base.ImageDescription] = "x" * 70_000
    assert TAKEN.encode() in images.encode(images.read(saved(gradient(), exif=exif)), "JPEG")
    damaged = images.read(saved(gradient(), exif=b"Exif\0\0not a directory"))
    assert np.array_equal(damaged.pixels, gradient())


@pytest.mark.parametrize("format", ["PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF"])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_alpha_is_kept(format, mode):
    alpha = np.full((24, 33), 255, np.uint8)
    alpha[:, :16] = 0
    source = saved(Image.fromarray(np.dstack([gradient(), alpha])).convert(mode))
    assert error_between(images.read(images.encode(images.read(source), format)).alpha, alpha) < 2


def test_transparent_pixels_are_white_in_a_format_without_alpha():
    picture = Picture(gradient(), alpha=np.zeros((24, 33), np.uint8))
    assert images.read(images.encode(picture, "JPEG")).pixels.min() == 255


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_transparent_colour_key(dtype):
    picture = images.read(saved(np.array([[0, 7, 255]], dtype), transparency=7))
    assert picture.alpha.tolist() == [[255, 0, 255]]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "HEIF", "BMP", "PPM"])
def test_grey_comes_back_grey(format):
    picture = images.read(saved(gradient()[..., 0].copy()))
    assert picture.pixels.shape == (24, 33, 3)
    assert images.read(images.encode(replace(picture, pixels=gradient()), format)).grey


@pytest.mark.parametrize(("mode", "format"), [("P", "PNG"), ("CMYK", "JPEG"), ("CMYK", "TIFF")])
def test_other_colour_modes(mode, format):
    image = Image.fromarray(gradient()).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert error_between(images.read(saved(image, format)).pixels, gradient()) < 3


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (np.array([[2570, 25700, 51400]], np.uint16), [10, 100, 200]),
        (np.array([[6700, 6760, 7000]], np.uint16), [0, 51, 255]),
        (np.array([[32896, 32896]], np.uint16), [128, 128]),
        (np.array([[0.2, 0.4]], np.float32), [51, 102]),
        (np.array([[-10, 0, 40]], np.float32), [0, 51, 255]),
    ],
)
def test_deep_grey_is_scaled_and_never_clipped(values, levels):
    assert images.read(saved(values, "TIFF")).pixels[0, :, 0].tolist() == levels


@pytest.mark.parametrize("format", FORMATS)
def test_wide_gamut_photo_looks_the_same_in_every_format(format):
    picture = images.read(saved(gradient(), icc_profile=P3))
    assert np.array_equal(picture.pixels, gradient())
    look = images.to_srgb(picture).pixels
    assert error_between(look, gradient()) > 6
    back = images.read(images.encode(picture, format))
    assert back.icc_profile == (P3 if format in WITH_METADATA else b"")
    assert error_between(images.to_srgb(back).pixels, look) < 3


def test_profile_unlike_srgb_is_applied():
    picture = images.read(saved(gradient(), icc_profile=BGR))
    assert error_between(picture.pixels, gradient()[..., ::-1]) < 1
    assert not picture.icc_profile


def test_grey_profile_is_applied():
    picture = images.read(saved(np.full((2, 2), 55, np.uint8), icc_profile=linear_grey_profile()))
    assert picture.grey
    assert abs(int(picture.pixels[0, 0, 0]) - 128) <= 1


@pytest.mark.parametrize("profile", [b"junk", P3[:200], linear_grey_profile()])
def test_broken_or_mismatched_profile_is_ignored(profile):
    picture = images.read(saved(gradient(), icc_profile=profile))
    assert np.array_equal(picture.pixels, gradient())
    assert not picture.icc_profile


def test_png_gamma_is_carried_or_else_applied():
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (100_000).to_bytes(4))
    picture = images.read(saved(np.full((2, 2, 3), 56, np.uint8), pnginfo=chunks))
    assert Image.open(io.BytesIO(images.encode(picture))).info["gamma"] == 1
    assert images.read(images.encode(picture, "TIFF")).pixels[0, 0, 0] == 128


def test_heif_colour_codes_are_carried():
    source = images.encode(Picture(gradient(), heif_colour=(12, 13)), "HEIF")
    picture = images.read(images.encode(images.read(source)))
    assert picture.heif_colour == (12, 13)
    assert error_between(picture.pixels, gradient()) < 3


def test_accents_in_metadata_survive():
    exif = Image.Exif()
    exif[Base.Copyright] = "© Zoë".encode()
    assert "© Zoë".encode() in images.encode(images.read(saved(gradient(), "JPEG", exif=exif)))


def test_content_decides_the_format_read_and_the_suffix_the_one_written(tmp_path):
    (tmp_path / "in.PNG").write_bytes(sample("JPEG"))
    picture = images.read(tmp_path / "in.PNG")
    for name, format in [("a.WebP", "WEBP"), ("b.dat", "JPEG")]:
        images.write(picture, tmp_path / "out" / name)
        assert images.read(tmp_path / "out" / name).format == format


def test_failed_write_names_the_file_and_leaves_nothing(tmp_path):
    wide = Picture(np.zeros((1, 16_384, 3), np.uint8))
    with pytest.raises(ImageError, match=r"wide\.webp: WEBP holds at most 16383"):
        images.write(wide, tmp_path / "wide.webp")
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(ImageError, match=r"folder\.png: cannot be written"):
        images.write(wide, tmp_path / "folder.png")
    assert [path.name for path in tmp_path.iterdir()] == ["folder.png"]
    with pytest.raises(ImageError, match="unknown format 'EPS'"):
        images.encode(wide, "EPS")


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (b"", CorruptImage),
        (b"\xff\xd8\xff\xe0junk", CorruptImage),
        (b"BMW service history, 2019", NotAnImage),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", NotAnImage),
        (None, ImageError),
    ],
)
@pytest.mark.parametrize("read", [images.read, images.read_thermal, images.read_depth])
def test_bad_file_is_named(tmp_path, read, content, error):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(ImageError, match=r"bad\.jpg: ") as caught:
        read(tmp_path / "bad.jpg")
    assert caught.type is error


@pytest.mark.parametrize("format", FORMATS)
def test_truncated_file_is_corrupt(format):
    with pytest.raises(CorruptImage):
        images.read(images.encode(Picture(gradient()), format)[:-30])


def test_png_checksums_are_checked():
    content = bytearray(saved(gradient()))
    content[-13] ^= 1
    with pytest.raises(CorruptImage, match="checksum"):
        images.read(bytes(content))


@pytest.mark.parametrize(
    ("side", "error"), [(14_000, CorruptImage), (14_200, ImageTooLarge), (10**5, ImageTooLarge)]
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_size_is_judged_from_the_header(side, error):
    header = b"IHDR" + struct.pack(">II5B", side, side, 8, 0, 0, 0, 0)
    start = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + zlib.crc32(header).to_bytes(4)
    with pytest.raises(error):
        images.read(start + b"\0\0\0\x09IDAT")


def test_callers_own_size_limit():
    with pytest.raises(ImageTooLarge, match="33x24"):
        images.read(sample("JPEG"), max_pixels=33 * 24 - 1)


@given(st.sampled_from(FORMATS), st.dictionaries(st.integers(0, 999), st.integers(0, 255)))
@pytest.mark.filterwarnings("ignore")
def test_damaged_bytes_give_a_usable_picture_or_an_image_error(format, damage):
    content = bytearray(sample(format))
    for position, value in damage.items():
        content[position % len(content)] = value
    with suppress(ImageError):
        picture = images.read(bytes(content), max_pixels=10**5)
        assert images.read(images.encode(picture, "PNG")).pixels.shape == picture.pixels.shape


def test_find_images(tmp_path):
    root = tmp_path / "photos"
    wanted = ["a/z.JPG", "a b.png", "b.heic"]
    clutter = [".git/a.png", "._b.jpg", "__MACOSX/a.jpg", "Thumbs.db", "notes.txt"]
    for name in [*wanted, *clutter, "../elsewhere/c.png"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "linked").symlink_to(tmp_path / "elsewhere")
    (root / "a" / "loop").symlink_to(root)
    (root / "up").symlink_to(tmp_path)
    assert images.find_images(root) == sorted(root / name for name in [*wanted, "linked/c.png"])
    with pytest.raises(ImageError, match="missing: cannot be listed"):
        images.find_images(tmp_path / "missing")


def test_real_files_keep_their_look(real_data):
    paths = images.find_images(real_data / "formats")
    assert len(paths) > 40
    for path in paths:
        picture = images.read(path)
        back = images.read(images.encode(picture))
        visible = ... if picture.alpha is None else picture.alpha > 0
        assert error_between(back.pixels[visible], picture.pixels[visible]) < 4, path
        assert (back.grey, back.icc_profile) == (picture.grey, picture.icc_profile), path
        if path.parent.name == "exif-orientation":
            assert picture.pixels.shape == (1200, 1800, 3)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".webp"])
@pytest.mark.parametrize("share", [0.3, 0.99])
def test_a_disk_that_fills_up_keeps_the_earlier_file(tmp_path, suffix, share):
    pixels = np.random.default_rng(0).integers(0, 256, (90, 120, 3), np.uint8)
    path, limits = tmp_path / f"out{suffix}", resource.getrlimit(resource.RLIMIT_FSIZE)
    write(Picture(pixels), path)
    earlier = path.read_bytes()
    with pytest.raises(ImageError, match="cannot be"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * len(earlier)), limits[1]))
        try:
            write(Picture(pixels), path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [one.read_bytes() for one in tmp_path.iterdir()] == [earlier]
