"""Dehazing a video clip, frame by frame."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from components.images import thermal_plane
from components.inference.dehazer import Dehazer
from components.inference.keyframes import with_fields
from components.inference.steadying import GLANCE, Steadier, cells_of
from components.pixels import Bytes
from components.thermal import DOUBTS, MatrixRows, Placement, find_placement, thermal_input
from components.video.frames import Frame
from components.video.reading import ThermalClip, open_clip
from components.video.rewriting import Finish, rewrite

RETRY_SECONDS = 1


class Rig:
    """Keeps the first registration that can be trusted: one for each frame would tremble."""

    def __init__(self, clip: ThermalClip, dehazer: Dehazer) -> None:
        self._clip, self._calibration, self._due = clip, dehazer.calibration, 0.0
        self._matrix: MatrixRows | None = None
        self.placement: Placement = "unused"

    def thermal_for(self, pixels: Bytes, seconds: float) -> Bytes:
        infrared = thermal_plane(self._clip.at(seconds))
        if self.placement in DOUBTS and seconds >= self._due:
            self._matrix, self.placement = find_placement(pixels, infrared, self._calibration)
            self._due = seconds + RETRY_SECONDS
        return thermal_input(infrared, self._matrix, pixels.shape)


def dehaze_clip(dehazer: Dehazer, source: Path, target: Path, infrared: Path | None) -> str | None:
    """Gives any doubts about the result."""
    with ExitStack() as stack:
        thermal = ThermalClip(stack.enter_context(open_clip(infrared))) if infrared else None
        rig = Rig(thermal, dehazer) if thermal else None
        if side := dehazer.plain_thumbnail:
            doubts = rewrite(source, target, partial(_from_thumbnails, dehazer, side))
        else:
            doubts = rewrite(source, target, partial(_from_pixels, dehazer, rig))
    if rig and rig.placement in DOUBTS:
        doubts.append(DOUBTS[rig.placement])
    return "; ".join(doubts) or None


def _from_thumbnails(dehazer: Dehazer, side: int, frames: Iterable[Frame]) -> Iterator[Finish]:
    steadier = Steadier()
    seen = ((frame, cells_of(frame.thumbnail(GLANCE, rough=True))) for frame in frames)
    for frame, cells, field in with_fields(seen, lambda key: dehazer.field(key.thumbnail(side))):
        yield partial(frame.under, steadier(cells, field))


def _from_pixels(dehazer: Dehazer, rig: Rig | None, frames: Iterable[Frame]) -> Iterator[Finish]:
    steadier = Steadier()
    for frame in frames:
        thermal = rig.thermal_for(frame.pixels, frame.seconds) if rig else None
        yield partial(frame.with_pixels, dehazer.restore(frame.pixels, thermal, steadier))
