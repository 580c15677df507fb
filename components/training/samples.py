"""Drawing training batches.

A sample depends only on the seed and its number in the run. So a resumed run, and a run on any
number of workers, sees the very same data.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from torch.utils.data import Dataset

from components.data.dataset import DataSet
from components.haze.synthesis import Weather
from components.pixels import Bytes, resize
from components.recipes.schema import Recipe, SampleSettings
from components.training.looks import Looks
from components.training.scenes import SceneStore
from components.training.staging import staged
from components.training.thermal_faults import imperfect

Restorer = Callable[[Bytes, Bytes | None], Bytes]


class Window:
    """One random crop and flip, shared by every picture of a sample."""

    def __init__(
        self, size: tuple[int, ...], settings: SampleSettings, rng: np.random.Generator
    ) -> None:
        self._side = settings.crop
        if settings.view:
            extent = [max(1, round(side * rng.uniform(*settings.view))) for side in size[:2]]
        else:
            extent = [min(settings.crop, *size[:2])] * 2
        starts = [rng.integers(side - cut + 1) for side, cut in zip(size, extent, strict=False)]
        self._slices = tuple(slice(s, s + cut) for s, cut in zip(starts, extent, strict=True))
        self._flip = rng.random() < 0.5
        self._turns = int(rng.integers(4)) if settings.rotate else 0

    def cut[Array: NDArray[Any]](self, image: Array) -> Array:
        crop = resize(cast(Array, image[self._slices]), self._side, self._side)
        return cast(Array, cv2.flip(crop, 1)) if self._flip else crop

    def turn(self, pixels: Bytes) -> Bytes:
        """Applied after the haze, whose depth assumes an upright picture."""
        return np.rot90(pixels, self._turns)


class Batches(Dataset[dict[str, NDArray[Any]]]):
    """Item `step` is one worker's share of that step's batch, as uint8 N x H x W x 3 arrays.

    `clear` and `hazy` are always there, and `thermal` if the network takes it. Then come
    `other0`... (the scene at other densities) and `restored0`... (other dehazers' results), as
    many as the losses need.
    """

    def __init__(
        self,
        data: DataSet,
        recipe: Recipe,
        restorers: list[Restorer],
        rank: int = 0,
        workers: int = 1,
        cache_share: float = 1,
    ) -> None:
        self._data, self._recipe, self._restorers = data, recipe, restorers
        self._looks = Looks(recipe.samples, data.haze)
        share = recipe.train.batch // workers
        self._positions = range(rank * share, (rank + 1) * share)
        budget = int(recipe.samples.cache_mb * 2**20 * cache_share)
        self._store = SceneStore(recipe.samples.max_side, budget)

    def __len__(self) -> int:
        return self._recipe.train.steps

    def __getitem__(self, step: int) -> dict[str, NDArray[Any]]:
        first = step * self._recipe.train.batch
        contrast = self._recipe.contrasts_at(step)
        samples = [self._sample(first + position, contrast) for position in self._positions]
        return {key: np.stack([sample[key] for sample in samples]) for key in samples[0]}

    def _sample(self, number: int, contrast: bool) -> dict[str, Bytes]:
        settings, losses, seed = self._recipe.samples, self._recipe.losses, self._recipe.train.seed
        epoch, place = divmod(number, len(self._data.train))
        example = self._data.train[_epoch_order(seed, epoch, len(self._data.train))[place]]
        rng = np.random.default_rng([self._data.haze.seed, seed, number])

        whole = self._store.clear(example)
        window = Window(whole.shape, settings, rng)
        depth = self._store.depth(example)
        clear, depth = window.cut(whole), None if depth is None else window.cut(depth)
        untouched = rng.random() < settings.clear_share
        count = 1 + max(bool(losses.consistency), losses.contrast.other_densities * contrast)
        if example.hazy:
            given = rng.permutation(len(example.hazy))[:count].tolist()
            views = [window.cut(self._store.hazy(example, index)) for index in given]
            if missing := count - len(views):
                weather = Weather.over(clear, depth, self._data.haze, rng)
                views += [weather.draw() for _ in range(missing)]
        else:
            if depth is None and not example.thermal and rng.random() < settings.staged_share:
                clear, depth = staged(clear, partial(self._any_photo, rng), rng)
            clear, *views = self._looks.draw(clear, depth, count, untouched, rng)

        hazy = clear if untouched else views[0]
        sample = {"clear": clear, "hazy": hazy}
        sample |= {f"other{index}": view for index, view in enumerate(views[1:])}
        thermal = None
        if "infrared" in self._recipe.network.inputs:
            thermal = sample["thermal"] = imperfect(
                window.cut(self._store.thermal(example)), settings, rng
            )
        if contrast:
            sample |= {
                f"restored{i}": restore(hazy, thermal) for i, restore in enumerate(self._restorers)
            }
        return {key: window.turn(pixels) for key, pixels in sample.items()}

    def _any_photo(self, rng: np.random.Generator) -> Bytes:
        whole = self._store.clear(self._data.train[rng.integers(len(self._data.train))])
        return Window(whole.shape, self._recipe.samples, rng).cut(whole)


@lru_cache(maxsize=4)
def _epoch_order(seed: int, epoch: int, count: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch]).permutation(count)
