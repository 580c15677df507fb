"""Gather the starter's training photos from four public sets into one folder."""

import argparse
import shutil
from pathlib import Path

import numpy as np

from components.data.layouts import scan
from components.images import Picture, read, write
from components.training.tones import deepened, is_daylit, is_night


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bsds", "middlebury", "msrs", "roadscene", "out"):
        parser.add_argument(name, type=Path)
    folders = vars(parser.parse_args())
    out = folders["out"]
    for role in ("clear", "disparity"):
        (out / role).mkdir(parents=True)
    for title in ("bsds", "middlebury", "msrs"):
        for number, scene in enumerate(scan(folders[title]).scenes):
            for role, path in (("clear", scene.clear), ("disparity", scene.depth)):
                if path:
                    shutil.copyfile(path, out / role / f"{title}-{number}{path.suffix}")
    for number, scene in enumerate(scan(folders["roadscene"]).scenes):
        pixels, path = read(scene.clear).pixels, out / "clear" / f"road-{number}.png"
        if is_daylit(pixels):
            # This camera veils even a clear day, which would teach the model to leave haze.
            write(Picture(deepened(pixels, np.random.default_rng(number))), path)
        elif is_night(pixels) and number % 2:
            # The other nights are left for checking the result.
            write(Picture(pixels), path)


if __name__ == "__main__":
    main()
