"""Labelled grids of pictures, for people to look at."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from components.pixels import Bytes

Cell = tuple[str, Bytes]
GAP, LABEL_HEIGHT = 6, 20


def sheet(rows: Sequence[Sequence[Cell]], side: int) -> Bytes:
    """Every picture is fitted into a square of `side` pixels, under its label."""
    fitted = [
        [(label, ImageOps.contain(Image.fromarray(pixels), (side, side))) for label, pixels in row]
        for row in rows
    ]
    heights = [LABEL_HEIGHT + max(image.height for _, image in row) + GAP for row in fitted]
    width = GAP + max(map(len, rows)) * (side + GAP)
    page = Image.new("RGB", (width, sum(heights)), "#1c1e21")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(14)
    top = 0
    for row, height in zip(fitted, heights, strict=True):
        for column, (label, image) in enumerate(row):
            left = GAP + column * (side + GAP)
            draw.text((left, top + 2), label[-(side // 8) :], "#e8eaed", font)
            page.paste(image, (left, top + LABEL_HEIGHT))
        top += height
    return np.asarray(page)
