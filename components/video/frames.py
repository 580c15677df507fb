"""A decoded frame's pictures, and frames for the encoder with others in their place."""

from collections.abc import Callable
from typing import cast

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from components.inference.ycbcr import YCbCr
from components.pixels import Bytes, Floats
from components.video.reading import quarter_turns

# FFmpeg's default conversion darkens every frame by a grey level, and blurs its colours.
EXACT = Interpolation.POINT | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
BT601, BT709 = (0.299, 0.114), (0.2126, 0.0722)
# By the number of the colour space. FFmpeg takes an unspecified one, 2, for BT.601.
LUMA_SHARES = {1: BT709, 2: BT601, 5: BT601, 6: BT601}
# Makes the new frame. It is called on another thread, so that two cores share the work.
Finish = Callable[[], av.VideoFrame]


class Painter:
    """What it hands out is upright, as a player shows it."""

    def __init__(self, encoder: VideoCodecContext) -> None:
        self._encoder = encoder
        self._to_rgb, self._to_yuv = VideoReformatter(), VideoReformatter()

    def repainted(self, frame: av.VideoFrame, change: Callable[[Bytes], Bytes]) -> Finish:
        """Any frame, through a change of its RGB pixels."""
        encoder, turns = self._encoder, quarter_turns(frame)
        rgb = self._to_rgb.reformat(frame, format="rgb24", interpolation=EXACT, threads=1)
        pixels = change(_turned(cast(Bytes, rgb.to_ndarray()), turns))
        return lambda: self._to_yuv.reformat(
            av.VideoFrame.from_numpy_buffer(_turned(pixels, -turns), "rgb24"),
            encoder.width,
            encoder.height,
            encoder.pix_fmt,
            dst_colorspace=encoder.colorspace,
            dst_color_range=encoder.color_range or ColorRange.MPEG,
            interpolation=EXACT,
            threads=1,
        )

    def can_shade(self, frame: av.VideoFrame) -> bool:
        """Whether the frame is stored just as the encoder wants it, in a common colour space."""
        facts = ("width", "height", "colorspace", "color_range")
        return (
            frame.format.name.replace("yuvj", "yuv") == self._encoder.pix_fmt
            and all(getattr(frame, fact) == getattr(self._encoder, fact) for fact in facts)
            and frame.colorspace in LUMA_SHARES
        )

    def shaded(
        self, frame: av.VideoFrame, side: int, field_of: Callable[[Bytes], Floats]
    ) -> Finish:
        """The frame under the field that its thumbnail gives."""
        turns, full_range = quarter_turns(frame), frame.color_range == ColorRange.JPEG
        stored = YCbCr(_planes(frame), LUMA_SHARES[frame.colorspace], full_range)
        field = np.rot90(field_of(_turned(stored.thumbnail(side), turns)), -turns)

        def finish() -> av.VideoFrame:
            result = av.VideoFrame(frame.width, frame.height, str(self._encoder.pix_fmt))
            for target, plane in zip(_planes(result), stored.through(field), strict=True):
                target[:] = plane
            return result

        return finish


def _planes(frame: av.VideoFrame) -> list[Bytes]:
    return [
        np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1, 1)[:, : plane.width]
        for plane in frame.planes
    ]


def _turned(pixels: Bytes, turns: int) -> Bytes:
    return np.ascontiguousarray(np.rot90(pixels, turns))
