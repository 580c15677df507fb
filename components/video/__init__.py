"""Video clips as streams of frames. Importing this package does not import PyAV."""

from pathlib import Path

# FFmpeg's name for the container that each suffix stands for.
CONTAINERS = {
    ".mp4": "mp4",
    ".m4v": "mp4",
    ".mov": "mov",
    ".mkv": "matroska",
    ".webm": "webm",
    ".ts": "mpegts",
    ".mts": "mpegts",
    ".m2ts": "mpegts",
}
# These can't hold the result, and so become the second.
READ_ONLY = {".avi": ".mkv", ".3gp": ".mp4"}


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in CONTAINERS | READ_ONLY
