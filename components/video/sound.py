"""Carrying a sound track into another container."""

from typing import Any

import av
from av.container import OutputContainer

from components.video.clock import Clock
from components.video.reading import decoded

SAMPLE_RATE = 48_000


class Sound:
    """Copies the packets, or else encodes them in a way that the container can hold."""

    def __init__(self, output: OutputContainer, source: av.AudioStream, clock: Clock) -> None:
        self._output, self._clock = output, clock
        self._copies = source.codec_context.name in output.supported_codecs
        if self._copies:
            self._stream: Any = output.add_stream_from_template(source)
        else:
            codec = "libopus" if output.format.name == "webm" else "aac"
            layout = "mono" if source.codec_context.channels == 1 else "stereo"
            self._stream = output.add_stream(codec, SAMPLE_RATE, layout=layout)

    def write(self, packet: "av.Packet[Any]") -> None:
        """An empty packet ends the track."""
        if packet.size:
            packet.pts = packet.dts = self._clock.stamp(packet.pts, packet.duration)
        if not self._copies:
            for frame in decoded(packet) + ([] if packet.size else [None]):
                self._output.mux(self._stream.encode(frame))
        elif packet.size:
            packet.stream = self._stream
            self._output.mux(packet)
