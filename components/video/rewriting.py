"""Writing a clip with other pictures, and with its timing, rotation, colours and sound."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorRange

from components.errors import UnhazeError
from components.files import replacing
from components.parallel import thread_map
from components.progress import Bar
from components.video import CONTAINERS
from components.video.clock import Clock
from components.video.frames import Converter, Frame
from components.video.reading import decoded, frames_of, open_clip
from components.video.sound import Sound

H264 = "libx264", {"crf": "18", "preset": "veryfast"}
VP9 = "libvpx-vp9", {"crf": "24", "b": "0", "cpu-used": "5", "row-mt": "1"}
COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
RGB_SPACE, BT709_SPACE = 0, 1
# Makes a new frame. It is called on another thread, so that two cores share the work.
Finish = Callable[[], av.VideoFrame]
# Gives one for each frame, in order.
Change = Callable[[Iterable[Frame]], Iterable[Finish]]


def rewrite(source: Path, target: Path, change: Change) -> list[str]:
    """`target` appears only when it is whole. Gives what had to be left out."""
    container = CONTAINERS[target.suffix.lower()]
    try:
        with open_clip(source) as clip, replacing(target) as partial:
            # An iPhone keeps capture time and GPS in tags that MP4 has no place for otherwise.
            own_tags = any(key.startswith("com.apple.") for key in clip.metadata)
            flags = {"movflags": "use_metadata_tags"} if own_tags else {}
            with av.open(
                str(partial.absolute()), "w", container, container_options=flags
            ) as output:
                output.metadata.update(clip.metadata)
                return _stream(clip, output, change, source.name)
    except av.FFmpegError as error:
        problem = f"the clip is damaged, or can't be written ({error.strerror})"
        raise UnhazeError(f"{source}: {problem}") from error


def _stream(clip: InputContainer, output: OutputContainer, change: Change, title: str) -> list[str]:
    video = clip.streams.video[0]
    # Rotation is known only from a decoded frame, and the header is written before any packet.
    with open_clip(Path(clip.name)) as again:
        if (first := next(frames_of(again), None)) is None:
            raise UnhazeError("the clip has no frame that can be decoded")
    pictures = Pictures(output, video, first, Clock(clip, video))
    audible = [track for track in clip.streams.audio if track.codec_context]
    clocks = {track.index: Clock(clip, track) for track in audible}
    sounds = {track.index: Sound(output, track, clocks[track.index]) for track in audible}
    seconds, promised = (clip.duration or 0) / av.time_base, 0

    def frames() -> Iterator[Frame]:
        nonlocal promised
        for packet in clip.demux(video, *audible):
            if packet.stream_index in sounds:
                sounds[packet.stream_index].write(packet)
                continue
            # A clip that was trimmed keeps frames before its start, only to decode others from.
            promised += bool(packet.size) and not packet.is_discard
            yield from map(pictures.take, decoded(packet))

    # Or else the two threads could both open the encoder.
    output.start_encoding()
    with (
        Bar(title, video.frames or round(seconds * float(video.average_rate or 0))) as bar,
        closing(thread_map(pictures.encode, change(frames()), threads=1, ahead=8)) as encoded,
    ):
        for packets in encoded:
            output.mux(packets)
            bar.update(pictures.count)
    output.mux(pictures.stream.encode())
    reached = max(clock.seconds for clock in (pictures.clock, *clocks.values()))
    losses = {
        "frame(s)": promised - pictures.count,
        "sound track(s)": len(clip.streams.audio) - len(audible),
        "second(s) at the end": int(seconds - reached),
    }
    return [f"{count} {kind} can't be decoded" for kind, count in losses.items() if count > 0]


class Pictures:
    def __init__(
        self, output: OutputContainer, source: av.VideoStream, first: av.VideoFrame, clock: Clock
    ) -> None:
        codec, options = VP9 if output.format.name == "webm" else H264
        stream = output.add_stream(codec, source.average_rate or source.guessed_rate, options)
        assert isinstance(stream, av.VideoStream)
        self.stream, self.clock, self.count = stream, clock, 0
        encoder = stream.codec_context
        self._converter = Converter(encoder)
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

    def take(self, frame: av.VideoFrame) -> Frame:
        frame.pts = self.clock.stamp(frame.best_effort_timestamp, frame.duration)
        self.count += 1
        return Frame(frame, self._converter)

    def encode(self, finish: Finish) -> "list[av.Packet[av.VideoStream]]":
        return self.stream.encode(finish())
