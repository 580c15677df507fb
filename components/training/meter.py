"""Running means of the losses, and of where the time goes, between two points of the curves."""

import time
from collections.abc import Iterator

import torch
from torch import Tensor

from components.training.group import Group


class Meter:
    def __init__(self, batch: int) -> None:
        self._batch = batch
        self.reset()

    def reset(self) -> None:
        self._sums: dict[str, Tensor] = {}
        self._steps, self._waited, self._start = 0, 0.0, time.perf_counter()

    def timed[T](self, batches: Iterator[T]) -> Iterator[T]:
        asked = time.perf_counter()
        for batch in batches:
            self._waited += time.perf_counter() - asked
            yield batch
            asked = time.perf_counter()

    def add(self, terms: dict[str, Tensor]) -> None:
        if terms.keys() != self._sums.keys() and self._sums:
            # A term that has just been switched on starts a new mean.
            self.reset()
        self._sums = {name: self._sums.get(name, 0) + value for name, value in terms.items()}
        self._steps += 1

    def share(self, group: Group, flag: bool) -> tuple[dict[str, float], bool]:
        """The means over all workers, and whether any of them raised `flag`."""
        sums = torch.stack(list(self._sums.values()))
        *means, raised = group.mean(
            torch.cat([sums / self._steps, sums.new_tensor([flag])])
        ).tolist()
        return dict(zip(self._sums, means, strict=True)), raised > 0

    def speed(self) -> dict[str, float]:
        seconds = time.perf_counter() - self._start
        return {
            "speed/images_per_second": self._steps * self._batch / seconds,
            "speed/data_wait_share": min(1, self._waited / seconds),
        }
