"""A 720p clip of a still scene, with sensor noise and a passing object."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

import unhaze
from benchmarks.inputs import hazy_photo
from benchmarks.measuring import command
from benchmarks.rows import Row, seconds_of, versus
from components.haze.noise import sensor_noise
from components.pixels import Bytes, to_bytes, to_floats
from components.video.rewriting import H264

FRAMES, SIZE = 500, (720, 1280)
BACKGROUND = np.s_[:360]


def run(folder: Path) -> Iterator[Row]:
    source = folder / "in.mp4"
    _encode(source, (av.VideoFrame.from_ndarray(pixels, "rgb24") for pixels in _scene()))
    floor = seconds_of(lambda: _encode(folder / "copy.mp4", _decode(source)), 1, warm_up=False)
    ours = command(folder, "predict", source, "-o", "out.mp4").seconds
    yield versus(
        "a 720p frame in a clip, command line", ours / FRAMES, "only transcoding", floor / FRAMES
    )

    dehaze = unhaze.load()
    before, after = (
        (frame.to_ndarray(format="rgb24") for frame in _decode(path))
        for path in (source, folder / "out.mp4")
    )
    steady, alone = (
        np.std([frame[BACKGROUND].mean() for frame in frames])
        for frames in (after, map(dehaze, before))
    )
    yield (
        "deviation of the background's brightness",
        f"{steady:.3f} grey levels",
        f"each frame alone: {alone:.3f}",
        f"{steady / alone:.2f} of it",
    )


def _scene() -> Iterator[Bytes]:
    still, rng = to_floats(hazy_photo(1, SIZE)), np.random.default_rng(0)
    for number in range(FRAMES):
        frame, left = still.copy(), 20 * (number % 100) - 500
        frame[480:640, max(0, left) : max(0, left + 260)] = 0.35, 0.2, 0.2
        yield to_bytes(frame + sensor_noise(rng, frame.shape) * 0.008)


def _decode(path: Path) -> Iterator[av.VideoFrame]:
    with av.open(str(path)) as clip:
        clip.streams.video[0].codec_context.thread_type = "AUTO"
        yield from clip.decode(video=0)


def _encode(path: Path, frames: Iterator[av.VideoFrame]) -> None:
    with av.open(str(path), "w") as clip:
        stream = clip.add_stream(H264[0], 25, H264[1])
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.thread_type = *SIZE, "AUTO"
        for frame in frames:
            # Or else the encoder would skip its own decision.
            frame.pict_type = 0
            clip.mux(stream.encode(frame))
        clip.mux(stream.encode())
