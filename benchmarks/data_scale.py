"""How data preparation grows with the number of images.

python -m benchmarks.data_scale [COUNT...]
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import Measurement, unhaze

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


def report(title: str, one: Measurement) -> None:
    print(
        f"| {title} | {one.seconds:.1f} | {one.cpu_seconds:.1f} | {one.peak_megabytes:.0f} |",
        flush=True,
    )


def main() -> None:
    print("| Work | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")
    for count in [*map(int, sys.argv[1:])] or [2_000, 20_000]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_photos(folder / "photos", range(count))
            unhaze(folder, "init")
            unhaze(folder, "data", "add", "photos", "photos")
            report(f"prepare {count:,} photos", unhaze(folder, "data", "prepare"))
            write_photos(folder / "photos", range(count, count + 10))
            report("the same, and ten more", unhaze(folder, "data", "prepare"))
            report("nothing new", unhaze(folder, "data", "prepare"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_ots_names(folder / "OTS")
        unhaze(folder, "init")
        report(
            f"add OTS's {OTS_SCENES * OTS_DENSITIES:,} names",
            unhaze(folder, "data", "add", "ots", "OTS"),
        )


if __name__ == "__main__":
    main()
