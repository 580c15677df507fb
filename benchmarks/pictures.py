"""The starter model through the command line and Python."""

import contextlib
import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from PIL import Image

import unhaze
from benchmarks.inputs import FULL_HD, hazy_photo, write_jpegs
from benchmarks.measuring import command
from benchmarks.rows import Row, seconds_of, span, versus
from components.models.configs import FFAConfig
from components.models.factory import create_network
from components.parallel import cores

FRAMES = 400
# FFA-Net's time grows at least as fast as the pixels, and a whole frame would take minutes.
FFA_SHARE = 64


def run(folder: Path) -> Iterator[Row]:
    frames = write_jpegs(folder / "in", FRAMES)
    (folder / "copies").mkdir()

    def recode(path: Path) -> None:
        Image.open(path).save(folder / "copies" / path.name, quality=95)

    with ThreadPoolExecutor(cores()) as pool:
        floor = seconds_of(lambda: list(pool.map(recode, frames)), 1, warm_up=False) / FRAMES
    each = command(folder, "predict", "in", "-o", "out").seconds / FRAMES
    yield versus("a 1080p JPEG in a folder, command line", each, "Pillow only recoding", floor)
    in_python = seconds_of(lambda: unhaze.predict(folder / "in", folder / "out"), 1, warm_up=False)
    yield versus("the same, Python", in_python / FRAMES, "Pillow only recoding", floor)
    yield from _peers(each)

    for height, width in ((2000, 3000), (4000, 6000)):
        (photo,) = write_jpegs(folder / "large", 1, (height, width))
        one = command(folder, "predict", photo, "-o", "large.jpg")
        title = f"a photo of {height * width // 10**6} megapixels, start to exit"
        yield title, f"{span(one.seconds)}, {one.peak_megabytes:.0f} MB"
    (photo,) = write_jpegs(folder / "small", 1, (480, 640))
    for title, arguments in {
        "a 640x480 photo, start to exit": ("predict", photo, "-o", "small.jpg"),
        "`--help`": ("--help",),
    }.items():
        yield title, span(sorted(command(folder, *arguments).seconds for _ in range(5))[2])


def _peers(ours: float) -> Iterator[Row]:
    frame = hazy_photo(0, FULL_HD)
    if find_spec("image_dehazer"):
        from image_dehazer import remove_haze

        # It calls a name that NumPy 2 has dropped.
        with contextlib.redirect_stdout(io.StringIO()), patch.dict(vars(np), alltrue=np.all):
            theirs = seconds_of(
                lambda: remove_haze(frame, showHazeTransmissionMap=False), 1, warm_up=False
            )
        yield versus("the same, command line", ours, "`image-dehazer`", theirs)
    side = int(FFA_SHARE**0.5)
    network, part = create_network(FFAConfig()), torch.rand(1, 3, *(n // side for n in FULL_HD))
    with torch.inference_mode():
        theirs = FFA_SHARE * seconds_of(lambda: network(part), 1)
    yield versus("the same, command line", ours, f"eager FFA-Net, from 1/{FFA_SHARE} frame", theirs)
