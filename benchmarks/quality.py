"""The starter's scores on public sets: python -m benchmarks.quality DATA_FOLDER [MODEL...].

DATA_FOLDER holds SOTS, Dense-Haze, NH-HAZE2 and O-HAZE.
"""

import argparse
from pathlib import Path
from statistics import fmean

import unhaze
from components.data.dataset import trimmed
from components.data.layouts import scan
from components.images import read
from components.metrics import psnr
from components.pixels import Bytes, shrink

SYNTHETIC = ("SOTS/outdoor", "SOTS/indoor")
REAL = ("Dense-Haze", "NH-HAZE2", "O-HAZE")
# One picture that comes back untouched must not hide the harm to the others.
MAX_CLEAR_PSNR = 50


def pairs_of(folder: Path, scale: float) -> list[tuple[Bytes, Bytes]]:
    pairs = []
    for scene in scan(folder).scenes:
        for path in scene.hazy:
            hazy = read(path).pixels
            clear = trimmed(read(scene.clear).pixels, hazy.shape[:2], scene.name)
            side = round(scale * max(hazy.shape))
            pairs.append((shrink(hazy, side), shrink(clear, side)))
    return pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="*", default=["dcp", "starter"])
    arguments = parser.parse_args()
    sets = {name: pairs_of(arguments.data / name, 1) for name in SYNTHETIC}
    sets |= {f"{name}, half size": pairs_of(arguments.data / name, 0.5) for name in REAL}
    for name in SYNTHETIC:
        photos = (read(scene.clear).pixels for scene in scan(arguments.data / name).scenes)
        sets[f"{name}, clear"] = [(photo, photo) for photo in photos]
    dehazers = [unhaze.load("dcp", strength=0), *map(unhaze.load, arguments.models)]
    print(f"| Set | Pictures | Input | {' | '.join(arguments.models)} |")
    for name, pairs in sets.items():
        scores = (
            fmean(min(psnr(dehaze(hazy), clear), MAX_CLEAR_PSNR) for hazy, clear in pairs)
            for dehaze in dehazers
        )
        print(f"| {name} | {len(pairs)} | {' | '.join(f'{score:.2f}' for score in scores)} |")


if __name__ == "__main__":
    main()
