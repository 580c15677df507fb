"""Generated video clips."""

from fractions import Fraction

import av
import numpy as np

from components.video.frames import EXACT


def write_clip(
    path, frames, *, times=None, rotation=0, full_range=False, space=1, sound=None, codec="libx264"
):
    """`times` are in milliseconds. `sound` names a codec for a second of a tone."""
    with av.open(str(path), "w") as clip:
        video = clip.add_stream(
            codec, 25, {"crf": "8", "preset": "ultrafast"} if codec == "libx264" else {}
        )
        encoder = video.codec_context
        encoder.height, encoder.width = frames[0].shape[:2]
        encoder.pix_fmt = "yuv444p" if encoder.width % 2 else "yuv420p"
        encoder.colorspace, encoder.color_range = space, 2 if full_range else 1
        if times:
            video.time_base = encoder.time_base = Fraction(1, 1000)
        if rotation:
            video.set_display_rotation(rotation)
        if sound:
            audio = clip.add_stream(sound, 8000, layout="mono")
            tone = av.AudioFrame.from_ndarray(
                np.sin(np.arange(8000, dtype="f4"))[None] / 4, "flt", "mono"
            )
            tone.sample_rate, tone.pts = 8000, 0
            clip.mux([*audio.encode(tone), *audio.encode()])
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24").reformat(
                format=encoder.pix_fmt,
                dst_colorspace=space,
                dst_color_range=encoder.color_range,
                interpolation=EXACT,
            )
            frame.pts = times[number] if times else number
            clip.mux(video.encode(frame))
        clip.mux(video.encode())
    return path


def frames_of(path):
    with av.open(str(path)) as clip:
        return list(clip.decode(video=0))


def pixels_of(frame):
    return frame.to_ndarray(format="rgb24", interpolation=EXACT)


def sound_of(path):
    with av.open(str(path)) as clip:
        return [bytes(packet) for packet in clip.demux(audio=0) if packet.size]
