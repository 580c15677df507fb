"""How data preparation grows with the number of images."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import command
from benchmarks.rows import Row, span

SIZE = (320, 240)
OTS_SCENES, OTS_DENSITIES = 2061, 35


def write_photos(folder: Path, numbers: range) -> None:
    folder.mkdir(exist_ok=True)
    for number in numbers:
        grid = np.random.default_rng(number).integers(0, 256, (12, 16, 3), np.uint8)
        cv2.imwrite(
            str(folder / f"{number}.jpg"), cv2.resize(grid, SIZE, interpolation=cv2.INTER_CUBIC)
        )


def write_ots_names(folder: Path) -> None:
    for scene in range(OTS_SCENES):
        names = [
            f"haze/part{scene % 4}/{scene:04}_0.{80 + n // 7}_0.{n % 7 + 1}.jpg"
            for n in range(OTS_DENSITIES)
        ]
        for name in (f"clear/{scene:04}.jpg", *names):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch()


def run(folder: Path) -> Iterator[Row]:
    for count in (2_000, 20_000):
        command(folder, "init", place := folder / str(count))
        write_photos(place / "photos", range(count))
        command(place, "data", "add", "photos", "photos")
        yield _timed(f"`data prepare`, {count:,} photos", place, "data", "prepare")
        write_photos(place / "photos", range(count, count + 10))
        yield _timed("the same, and ten more", place, "data", "prepare")
        yield _timed("nothing new", place, "data", "prepare")
    write_ots_names(folder / "OTS")
    title = f"`data add`, OTS's {OTS_SCENES * OTS_DENSITIES:,} names"
    yield _timed(title, place, "data", "add", "ots", folder / "OTS")


def _timed(title: str, folder: Path, *arguments: object) -> Row:
    one = command(folder, *arguments)
    return title, f"{span(one.seconds)}, {one.peak_megabytes:.0f} MB"
