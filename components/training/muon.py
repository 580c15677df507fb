"""Muon (Jordan et al., 2024): momentum whose update is made orthogonal, for convolutions.

PyTorch's own takes only matrices, and computes in bfloat16, which most CPUs emulate slowly.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
# The quintic iteration that drives every singular value to about 1.
ITERATIONS, COEFFICIENTS = 5, (3.4445, -4.775, 2.0315)
# AdamW's usual size of update, so that one learning rate suits both (Liu et al., 2025).
UPDATE_RMS = 0.2
MIN_CHANNELS = 8


def suits_muon(parameter: Tensor) -> bool:
    """Biases, scales, heads and filters on single channels are left to AdamW."""
    return parameter.ndim > 1 and min(parameter.shape[:2]) >= MIN_CHANNELS


def orthogonal(matrices: Tensor) -> Tensor:
    """N x rows x columns, each with its singular values brought near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonal(matrices.mT).mT
    first, second, third = COEFFICIENTS
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp_min(1e-12)
    for _ in range(ITERATIONS):
        gram = matrices @ matrices.mT
        mixed = torch.baddbmm(gram, gram, gram, beta=second, alpha=third)
        matrices = torch.baddbmm(matrices, mixed, matrices, beta=first)
    return matrices


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[nn.Parameter], weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for parameter in parameters:
            by_shape[parameter.shape].append(parameter)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            parameters, rate = group["params"], group["lr"]
            gradients = torch.stack([parameter.grad.flatten(1) for parameter in parameters])
            state = self.state[parameters[0]]
            momentum = state.setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - MOMENTUM)
            updates = orthogonal(gradients.lerp_(momentum, MOMENTUM))
            size = rate * UPDATE_RMS * max(updates.shape[1:]) ** 0.5
            for parameter, update in zip(parameters, updates, strict=True):
                parameter.mul_(1 - rate * group["weight_decay"])
                parameter.sub_(update.reshape(parameter.shape), alpha=size)
