"""A decoded frame's picture, and the frame for the encoder with another in its place."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from components.inference.field import apply_field
from components.inference.ycbcr import YCbCr
from components.pixels import Bytes, Floats, resize
from components.video.reading import quarter_turns

# FFmpeg's default conversion darkens every frame by a grey level, and blurs its colours.
EXACT = Interpolation.POINT | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
BT601, BT709 = (0.299, 0.114), (0.2126, 0.0722)
# By the number of the colour space. FFmpeg takes an unspecified one, 2, for BT.601.
LUMA_SHARES = {1: BT709, 2: BT601, 5: BT601, 6: BT601}


@dataclass(frozen=True)
class Converter:
    """Keeps FFmpeg's tables from frame to frame. Each direction may have a thread of its own."""

    encoder: VideoCodecContext
    _to_rgb: VideoReformatter = field(default_factory=VideoReformatter)
    _to_yuv: VideoReformatter = field(default_factory=VideoReformatter)

    def to_rgb(self, frame: av.VideoFrame) -> Bytes:
        rgb = self._to_rgb.reformat(frame, format="rgb24", interpolation=EXACT, threads=1)
        return cast(Bytes, rgb.to_ndarray())

    def from_rgb(self, pixels: Bytes) -> av.VideoFrame:
        return self._to_yuv.reformat(
            av.VideoFrame.from_numpy_buffer(pixels, "rgb24"),
            self.encoder.width,
            self.encoder.height,
            self.encoder.pix_fmt,
            dst_colorspace=self.encoder.colorspace,
            dst_color_range=self.encoder.color_range or ColorRange.MPEG,
            interpolation=EXACT,
            threads=1,
        )


class Frame:
    """All that it gives and takes is upright, as a player shows it."""

    def __init__(self, decoded: av.VideoFrame, converter: Converter) -> None:
        self.seconds = decoded.time or 0.0
        self._decoded, self._converter, self._turns = decoded, converter, quarter_turns(decoded)
        self._stored = _as_stored(decoded, converter.encoder)

    @cached_property
    def pixels(self) -> Bytes:
        return _turned(self._converter.to_rgb(self._decoded), self._turns)

    def thumbnail(self, side: int, *, rough: bool = False) -> Bytes:
        if self._stored:
            return _turned(self._stored.thumbnail(side, rough), self._turns)
        return resize(self.pixels, side, side, rough=rough)

    def with_pixels(self, pixels: Bytes) -> av.VideoFrame:
        return self._timed(self._converter.from_rgb(_turned(pixels, -self._turns)))

    def under(self, field: Floats) -> av.VideoFrame:
        """The field has one gain for all colours."""
        if not self._stored:
            return self.with_pixels(apply_field(self.pixels, field))
        encoder = self._converter.encoder
        result = av.VideoFrame(encoder.width, encoder.height, str(encoder.pix_fmt))
        self._stored.write_through(np.rot90(field, -self._turns), _planes(result))
        return self._timed(result)

    def _timed(self, result: av.VideoFrame) -> av.VideoFrame:
        for fact in ("pts", "duration", "time_base"):
            setattr(result, fact, getattr(self._decoded, fact))
        return result


def _as_stored(frame: av.VideoFrame, encoder: VideoCodecContext) -> YCbCr | None:
    """The frame's planes, if they are just what the encoder wants, in a common colour space."""
    facts = ("width", "height", "colorspace", "color_range")
    if (
        frame.format.name.replace("yuvj", "yuv") == encoder.pix_fmt
        and all(getattr(frame, fact) == getattr(encoder, fact) for fact in facts)
        and frame.colorspace in LUMA_SHARES
    ):
        full_range = frame.color_range == ColorRange.JPEG
        return YCbCr(_planes(frame), LUMA_SHARES[frame.colorspace], full_range)
    return None


def _planes(frame: av.VideoFrame) -> list[Bytes]:
    return [
        np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1, 1)[:, : plane.width]
        for plane in frame.planes
    ]


def _turned(pixels: Bytes, turns: int) -> Bytes:
    return np.ascontiguousarray(np.rot90(pixels, turns))
