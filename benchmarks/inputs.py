"""Hazy pictures of any size to time things on, from the photos in scikit-image's wheel."""

from pathlib import Path

import cv2
import numpy as np
from skimage import data

from components.data.sources import default_haze
from components.haze.synthesis import Weather
from components.images import Picture, write
from components.pixels import Bytes

FULL_HD = (1080, 1920)
PHOTOS = (data.coffee, data.rocket, data.astronaut, data.chelsea)


def hazy_photo(seed: int, size: tuple[int, int]) -> Bytes:
    """The photo is mirrored to fill the size: enlarging would leave no detail for a codec."""
    clear = PHOTOS[seed % len(PHOTOS)]()
    settings = default_haze("clear").model_copy(update={"jpeg_share": 0})
    hazy = Weather.over(clear, None, settings, np.random.default_rng(seed)).draw(
        settings.levels["medium"]
    )
    return cv2.copyMakeBorder(hazy, 0, size[0], 0, size[1], cv2.BORDER_REFLECT)[
        : size[0], : size[1]
    ].copy()


def write_jpegs(folder: Path, count: int, size: tuple[int, int] = FULL_HD) -> list[Path]:
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        if number < 2 * len(PHOTOS):
            write(Picture(hazy_photo(number, size), subsampled=True), path)
        else:
            path.write_bytes(paths[number % (2 * len(PHOTOS))].read_bytes())
    return paths
