"""720p clips with sensor noise: a pan, and a still scene with a passing object."""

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

FRAMES, SIZE, TURNS = 500, (720, 1280), 5
BACKGROUND = np.s_[:360]


def run(folder: Path) -> Iterator[Row]:
    for scene, pictures in {"panning": _pan(), "still": _still()}.items():
        source = folder / f"{scene}.mp4"
        _encode(source, (av.VideoFrame.from_ndarray(pixels, "rgb24") for pixels in pictures))
        # In turns, since a shared machine's speed drifts.
        times = np.median([_times(folder, source) for _ in range(TURNS)], axis=0) / FRAMES
        title = f"a 720p frame of a {scene} clip"
        yield versus(f"{title}, command line", times[1], "only transcoding", times[0])
        yield versus("the same, Python", times[2], "only transcoding", times[0])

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


def _times(folder: Path, source: Path) -> tuple[float, float, float]:
    return (
        seconds_of(lambda: _encode(folder / "copy.mp4", _decode(source)), 1, warm_up=False),
        command(folder, "predict", source, "-o", "out.mp4").seconds,
        seconds_of(lambda: unhaze.predict(source, folder / "out.mp4"), 1, warm_up=False),
    )


def _pan() -> Iterator[Bytes]:
    wide, rng = to_floats(hazy_photo(0, (SIZE[0], SIZE[1] + 4 * FRAMES))), np.random.default_rng(0)
    for number in range(FRAMES):
        frame = wide[:, 4 * number :][:, : SIZE[1]]
        yield to_bytes(frame + sensor_noise(rng, frame.shape) * 0.008)


def _still() -> Iterator[Bytes]:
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
