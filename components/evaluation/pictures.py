"""Before and after, side by side."""

from collections.abc import Callable

from components.data.dataset import Case
from components.images import Picture
from components.images.sheets import Cell, sheet
from components.metrics import psnr
from components.pixels import Bytes

CELL_SIDE = 360


def comparison(name: str, hazy: Bytes, result: Bytes, clear: Bytes) -> list[Cell]:
    return [
        (f"hazy, {psnr(hazy, clear):.1f} dB", hazy),
        (f"dehazed, {psnr(result, clear):.1f} dB", result),
        (name, clear),
    ]


def before_and_after(
    dehaze: Callable[[Bytes], Bytes], cases: list[Case], max_side: int | None = None
) -> Picture:
    rows = []
    for case in cases:
        hazy, clear, _ = case.load(max_side)
        rows.append(comparison(case.name, hazy, dehaze(hazy), clear))
    return Picture(sheet(rows, CELL_SIDE))
