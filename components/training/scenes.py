"""Training scenes as arrays, decoded once while they fit in a memory budget."""

from collections.abc import Callable, Hashable
from typing import Any

from numpy.typing import NDArray

from components.data.dataset import Example, load_depth, trimmed
from components.images import read
from components.pixels import Bytes, Floats, shrink


class SceneStore:
    """All arrays of one scene come back in one size."""

    def __init__(self, max_side: int | None, budget_bytes: int) -> None:
        self._max_side = max_side
        self._room = budget_bytes
        self._kept: dict[Hashable, NDArray[Any]] = {}

    def clear(self, example: Example) -> Bytes:
        return self._cached(example, "clear", lambda: read(example.clear).pixels)

    def hazy(self, example: Example, index: int) -> Bytes:
        return self._cached(example, index, lambda: read(example.hazy[index]).pixels)

    def depth(self, example: Example) -> Floats | None:
        if (path := example.depth) is None:
            return None
        kind, size = example.depth_kind, example.size
        return self._cached(example, "depth", lambda: load_depth(path, kind, size))

    def thermal(self, example: Example) -> Bytes:
        frame = example.thermal
        assert frame
        return self._cached(example, "thermal", lambda: frame.load(example.size))

    def _cached(
        self, example: Example, part: Hashable, load: Callable[[], NDArray[Any]]
    ) -> NDArray[Any]:
        key = (example.scene, part)
        if (array := self._kept.get(key)) is None:
            array = shrink(trimmed(load(), example.size, example.scene), self._max_side)
            # Every epoch visits every scene once, so evicting for a newcomer would gain nothing.
            if array.nbytes <= self._room:
                self._kept[key] = array
                self._room -= array.nbytes
        return array
