"""Dehazing a video clip, frame by frame."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

import av

from components.images import thermal_plane
from components.inference.dehazer import Dehazer
from components.inference.steadying import Steadier
from components.pixels import Bytes
from components.thermal import DOUBTS, Matrix, Placement, find_placement, thermal_input
from components.video.frames import Finish, Painter
from components.video.reading import ThermalClip, open_clip
from components.video.rewriting import rewrite

RETRY_SECONDS = 1


class Rig:
    """Keeps the first registration that can be trusted: one for each frame would tremble."""

    def __init__(self, clip: ThermalClip, dehazer: Dehazer) -> None:
        self._clip, self._calibration, self._due = clip, dehazer.calibration, 0.0
        self._matrix: Matrix | None = None
        self.placement: Placement = "unused"

    def thermal_for(self, pixels: Bytes, seconds: float) -> Bytes:
        infrared = thermal_plane(self._clip.at(seconds))
        if self.placement in DOUBTS and seconds >= self._due:
            self._matrix, self.placement = find_placement(pixels, infrared, self._calibration)
            self._due = seconds + RETRY_SECONDS
        return thermal_input(infrared, self._matrix, pixels.shape)


def dehaze_clip(dehazer: Dehazer, source: Path, target: Path, infrared: Path | None) -> str | None:
    """Gives any doubts about the result."""
    steadier = Steadier()
    with ExitStack() as stack:
        thermal = ThermalClip(stack.enter_context(open_clip(infrared))) if infrared else None
        rig = Rig(thermal, dehazer) if thermal else None

        def restore(pixels: Bytes, seconds: float) -> Bytes:
            thermal = rig.thermal_for(pixels, seconds) if rig else None
            return dehazer.restore(pixels, thermal, steadier)

        def change(painter: Painter, frame: av.VideoFrame, seconds: float) -> Finish:
            if (side := dehazer.plain_thumbnail) and painter.can_shade(frame):
                return painter.shaded(frame, side, partial(dehazer.field, steadier=steadier))
            return painter.repainted(frame, partial(restore, seconds=seconds))

        doubts = rewrite(source, target, change)
    if rig and rig.placement in DOUBTS:
        doubts.append(DOUBTS[rig.placement])
    return "; ".join(doubts) or None
