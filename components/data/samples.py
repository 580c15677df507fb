"""Tiny data sets for the demo, from the public-domain and CC0 photos in scikit-image's wheel."""

import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from components.images import Picture, read, write
from components.pixels import shrink, spread, to_bytes, to_floats

PHOTOS = {
    "train": ("astronaut.png", "rocket.jpg", "motorcycle_left.png", "ihc.png", "camera.png"),
    "val": ("retina.jpg", "gravel.png", "coins.png"),
    "test": ("coffee.png", "chelsea.png"),
}
VISIBLE_SIDE, THERMAL_SIDE = 480, 320


def copy_photos(folder: Path) -> None:
    for split, photo in _photos():
        (folder / split).mkdir(exist_ok=True)
        shutil.copyfile(photo, folder / split / photo.name)


def generate_pairs(folder: Path) -> None:
    """The thermal frames are made up from the photos' colours. They show the path, not physics."""
    for split, photo in _photos():
        visible, name = shrink(read(photo).pixels, VISIBLE_SIDE), f"{photo.stem}.png"
        warmth = to_floats(shrink(visible, THERMAL_SIDE)) @ np.array([0.9, 0.2, -0.3]) + 0.1
        thermal = to_bytes(spread(np.asarray(cv2.GaussianBlur(warmth, (0, 0), 1), np.float32)))
        write(Picture(visible), folder / split / "visible" / name)
        write(Picture(thermal, grey=True), folder / split / "infrared" / name)


def _photos() -> Iterator[tuple[str, Path]]:
    package = find_spec("skimage")
    assert package and package.origin
    folder = Path(package.origin).with_name("data")
    return ((split, folder / name) for split, names in PHOTOS.items() for name in names)
