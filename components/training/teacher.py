"""The mean teacher: an exponential moving average of the student."""

import copy

import torch

from components.models.network import Network


class Teacher:
    def __init__(self, student: Network, decay: float) -> None:
        self.network = copy.deepcopy(student).requires_grad_(False)
        self._decay = decay
        self._own: list[torch.Tensor] = list(self.network.parameters())
        self._students: list[torch.Tensor] = list(student.parameters())

    @torch.no_grad()
    def update(self, step: int) -> None:
        """teacher = d * teacher + (1 - d) * student. `d` warms up, to forget the random start."""
        decay = min(self._decay, (1 + step) / (10 + step))
        torch._foreach_lerp_(self._own, self._students, 1 - decay)
