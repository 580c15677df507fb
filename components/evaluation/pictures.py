"""Before and after, side by side."""

from components.data.dataset import Arrays, Case
from components.images import Picture
from components.images.sheets import Cell, sheet
from components.inference.dehazer import Dehazer
from components.metrics import psnr
from components.pixels import Bytes

CELL_SIDE = 360


def comparison(name: str, given: Arrays, result: Bytes) -> list[Cell]:
    hazy, clear, thermal = given
    return [
        (f"hazy, {psnr(hazy, clear):.1f} dB", hazy),
        *([] if thermal is None else [("thermal", thermal[..., [0, 0, 0]])]),
        (f"dehazed, {psnr(result, clear):.1f} dB", result),
        (name, clear),
    ]


def before_and_after(dehazer: Dehazer, cases: list[Case], max_side: int | None = None) -> Picture:
    rows = []
    for case in cases:
        given = case.load(max_side)
        rows.append(comparison(case.name, given, dehazer.restore(given.hazy, given.thermal)))
    return Picture(sheet(rows, CELL_SIDE))
