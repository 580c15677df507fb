"""Writing a clip with other pictures, and with its timing, rotation, colours and sound."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from components.errors import UnhazeError
from components.files import replacing
from components.pixels import Bytes
from components.progress import Bar
from components.video import CONTAINERS
from components.video.reading import EXACT, open_clip, quarter_turns, upright_pixels

H264 = "libx264", {"crf": "18", "preset": "veryfast"}
VP9 = "libvpx-vp9", {"crf": "24", "b": "0", "cpu-used": "5", "row-mt": "1"}
COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
RGB_SPACE, BT709_SPACE = 0, 1
# Takes a frame's upright pixels, and its time from the first frame.
Change = Callable[[Bytes, float], Bytes]


def rewrite(source: Path, target: Path, change: Change) -> None:
    """`target` appears only when it is whole."""
    try:
        with (
            open_clip(source) as clip,
            replacing(target) as partial,
            av.open(str(partial.absolute()), "w", CONTAINERS[target.suffix.lower()]) as output,
        ):
            output.metadata.update(clip.metadata)
            _stream(clip, output, change, source.name)
    except av.FFmpegError as error:
        raise UnhazeError(
            f"{source}: the clip is damaged, or can't be written ({error.strerror})"
        ) from error


def _stream(clip: InputContainer, output: OutputContainer, change: Change, title: str) -> None:
    video = clip.streams.video[0]
    # Rotation is known only from a decoded frame, and the header is written before any packet.
    with open_clip(Path(clip.name)) as again:
        if (first := next(again.decode(video=0), None)) is None:
            raise UnhazeError("the clip has no frames")
    pictures = Pictures(output, video, first, change)
    sounds = {stream: _sound(output, stream) for stream in clip.streams.audio}
    seconds = (clip.duration or 0) / av.time_base
    with Bar(title, video.frames or round(seconds * float(video.average_rate or 0))) as bar:
        for packet in clip.demux(video, *sounds):
            if isinstance(packet.stream, av.AudioStream):
                sounds[packet.stream](packet)
                continue
            for frame in video.decode(packet):
                output.mux(pictures.encode(frame))
                bar.update(pictures.count)
    output.mux(pictures.stream.encode())


class Pictures:
    def __init__(
        self, output: OutputContainer, source: av.VideoStream, first: av.VideoFrame, change: Change
    ) -> None:
        codec, options = VP9 if output.format.name == "webm" else H264
        stream = output.add_stream(codec, source.average_rate or source.guessed_rate, options)
        assert isinstance(stream, av.VideoStream)
        self.stream, self.count = stream, 0
        self._change, self._first = change, first
        self._to_rgb, self._to_yuv = VideoReformatter(), VideoReformatter()
        self._encoder = encoder = stream.codec_context
        encoder.width, encoder.height, encoder.thread_type = first.width, first.height, "AUTO"
        # Halved colour resolution needs even sides.
        encoder.pix_fmt = "yuv444p" if first.width % 2 or first.height % 2 else "yuv420p"
        stream.time_base = encoder.time_base = source.time_base
        for tag in COLOUR_TAGS:
            setattr(encoder, tag, getattr(first, tag))
        if first.colorspace == RGB_SPACE:
            encoder.colorspace, encoder.color_range = BT709_SPACE, ColorRange.MPEG
        if source.sample_aspect_ratio:
            encoder.sample_aspect_ratio = source.sample_aspect_ratio
        if matrix := first.side_data.get("DISPLAYMATRIX"):
            stream.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())

    def encode(self, frame: av.VideoFrame) -> "list[av.Packet[av.VideoStream]]":
        seconds = (frame.time or 0) - (self._first.time or 0)
        pixels = self._change(upright_pixels(frame, self._to_rgb), seconds)
        stored = np.ascontiguousarray(np.rot90(pixels, -quarter_turns(frame)))
        result = self._to_yuv.reformat(
            av.VideoFrame.from_numpy_buffer(stored, "rgb24"),
            self._encoder.width,
            self._encoder.height,
            self._encoder.pix_fmt,
            dst_colorspace=self._encoder.colorspace,
            dst_color_range=self._encoder.color_range or ColorRange.MPEG,
            interpolation=EXACT,
            threads=1,
        )
        result.pts, result.duration = frame.best_effort_timestamp, frame.duration
        result.time_base = frame.time_base
        self.count += 1
        return self.stream.encode(result)


def _sound(output: OutputContainer, source: av.AudioStream) -> "Callable[[av.Packet[Any]], None]":
    """Copies a track's packets, or else encodes them in a way that the container can hold."""
    if source.codec_context.name in output.supported_codecs:
        copy = output.add_stream_from_template(source)

        def forward(packet: "av.Packet[Any]") -> None:
            if packet.size:
                packet.stream = copy
                output.mux(packet)

        return forward
    codec = "libopus" if output.format.name == "webm" else "aac"
    stream = output.add_stream(
        codec, 48_000, layout="mono" if source.codec_context.channels == 1 else "stereo"
    )
    assert isinstance(stream, av.AudioStream)

    def convert(packet: "av.Packet[Any]") -> None:
        for frame in source.decode(packet):
            output.mux(stream.encode(frame))
        if not packet.size:
            output.mux(stream.encode())

    return convert
