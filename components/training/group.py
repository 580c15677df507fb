"""The workers of one run. Alone, every operation is the identity."""

from typing import Any

from torch import Tensor, distributed


class Group:
    def __init__(self) -> None:
        joined = distributed.is_initialized()
        self.rank = distributed.get_rank() if joined else 0
        self.size = distributed.get_world_size() if joined else 1
        self.leads = self.rank == 0

    def mean(self, values: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(values)
        return values / self.size

    def gather[T](self, value: T) -> list[T]:
        if self.size == 1:
            return [value]
        values: list[Any] = [None] * self.size
        distributed.all_gather_object(values, value)
        return values

    def from_leader[T](self, value: T) -> T:
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]
