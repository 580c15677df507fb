"""Finding pictures that are copies of each other, also when resized or saved again."""

import base64
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from components.pixels import Bytes, grey, resize

SIDE = 16
MAX_MEAN_DIFFERENCE = 2.5
MAX_DIFFERENCE = 16
# Frames of a fixed camera crowd into one bucket. Comparing with the latest keeps time linear.
BUCKET_SIZE = 64


def signature(pixels: Bytes) -> str:
    # In two steps, so that the last one halves exactly, whatever the picture's size.
    thumbnail = resize(grey(resize(pixels, 8 * SIDE, 8 * SIDE)), SIDE, SIDE)
    return base64.b64encode(thumbnail.tobytes()).decode()


def duplicate_groups(signatures: Sequence[str]) -> list[list[int]]:
    """Indices, grouped so that copies share a group."""
    parents = list(range(len(signatures)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for first, second in _matches(signatures):
        parents[root(second)] = root(first)
    groups = defaultdict(list)
    for index in range(len(signatures)):
        groups[root(index)].append(index)
    return list(groups.values())


def _matches(signatures: Sequence[str]) -> Iterator[tuple[int, int]]:
    content = b"".join(map(base64.b64decode, signatures))
    thumbnails = np.frombuffer(content, np.uint8).reshape(-1, SIDE, SIDE)
    exact: dict[str, int] = {}
    buckets: dict[int, deque[int]] = defaultdict(lambda: deque(maxlen=BUCKET_SIZE))
    for index, thumbnail in enumerate(thumbnails):
        if (twin := exact.setdefault(signatures[index], index)) != index:
            yield twin, index
            continue
        keys = _bucket_keys(thumbnail)
        candidates = np.array(sorted({other for key in keys for other in buckets[key]}), int)
        differences = np.abs(thumbnails[candidates].astype(np.int16) - thumbnail)
        alike = differences.mean((1, 2)) <= MAX_MEAN_DIFFERENCE
        alike &= differences.max((1, 2)) <= MAX_DIFFERENCE
        yield from ((int(other), index) for other in candidates[alike])
        for key in keys:
            buckets[key].append(index)


def _bucket_keys(thumbnail: Bytes) -> list[int]:
    """Six bands of the signs of the lowest frequencies. A copy keeps at least one band whole."""
    signs = cv2.dct(thumbnail.astype(np.float32))[:9, :9].ravel()[1:73] > 0
    bands = signs.reshape(12, 6).T @ (1 << np.arange(12))
    return [band << 12 | int(bits) for band, bits in enumerate(bands)]
