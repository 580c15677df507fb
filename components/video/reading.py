"""Opening a clip, and decoding its frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from components.errors import UnhazeError

# Playlists and the like are left out: they would make FFmpeg open other files and addresses.
DEMUXERS = "mov,matroska,avi,mpegts"


@contextmanager
def open_clip(path: Path) -> Iterator[InputContainer]:
    try:
        clip = av.open(str(path.absolute()), container_options={"format_whitelist": DEMUXERS})
    except av.FFmpegError as error:
        problem = f"not a whole MP4, MOV, MKV, WebM, AVI or MPEG-TS clip ({error.strerror})"
        raise UnhazeError(f"{path}: {problem}") from error
    with clip:
        if not (clip.streams.video and clip.streams.video[0].codec_context):
            raise UnhazeError(f"{path}: the clip has no video that can be decoded")
        clip.streams.video[0].codec_context.thread_type = "AUTO"
        yield clip


def decoded(packet: "av.Packet[Any]") -> list[Any]:
    """A damaged packet gives no frame, as in a player: one must not cost the whole recording."""
    try:
        return list(packet.decode())
    except av.InvalidDataError:
        return []


def frames_of(clip: InputContainer) -> Iterator[av.VideoFrame]:
    return (frame for packet in clip.demux(video=0) for frame in decoded(packet))


def quarter_turns(frame: av.VideoFrame) -> int:
    """How often a player turns the frame anticlockwise."""
    return round(frame.rotation / 90) % 4


class ThermalClip:
    """Gives the thermal frame that is nearest in time. Both clips are taken to start together."""

    MAX_GAP_SECONDS = 1

    def __init__(self, clip: InputContainer) -> None:
        self._frames = frames_of(clip)
        if (first := next(self._frames, None)) is None:
            raise UnhazeError("the thermal clip has no frames")
        self._frame, self._next, self._start = first, next(self._frames, None), first.time or 0

    def at(self, seconds: float) -> NDArray[Any]:
        def gap(frame: av.VideoFrame) -> float:
            return abs((frame.time or 0) - self._start - seconds)

        while self._next and gap(self._next) <= gap(self._frame):
            self._frame, self._next = self._next, next(self._frames, None)
        if self._next is None and gap(self._frame) > self.MAX_GAP_SECONDS:
            raise UnhazeError(f"the thermal clip has ended before {seconds:.1f} s")
        deep = self._frame.format.components[0].bits > 8
        values = self._frame.to_ndarray(format="gray16le" if deep else "gray")
        return np.rot90(values, quarter_turns(self._frame))
