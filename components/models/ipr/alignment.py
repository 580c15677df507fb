"""Modality feature alignment (MFA), for the few pixels that registration leaves."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# In feature cells, of which each spans four working pixels.
MAX_SHIFT = 1.5


def shifted(features: Tensor, flow: Tensor) -> Tensor:
    """Read each position from `flow` (N x 2 x H x W: x then y, in cells) away, bilinearly."""
    ones = torch.ones_like(flow[:, 0], dtype=torch.float32)
    axes = [
        2 * (ones.cumsum(axis) - 0.5 + flow[:, channel]) / ones.sum(axis, True) - 1
        for channel, axis in enumerate((2, 1))
    ]
    grid = torch.stack(axes, -1)
    return functional.grid_sample(
        features.float(), grid, padding_mode="border", align_corners=False
    )


class FeatureAlignment(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.compare = nn.Conv2d(2 * width, width // 2, 3, padding=1)
        self.flow = nn.Conv2d(width // 2, 2, 3, padding=1)
        for parameter in self.flow.parameters():
            nn.init.zeros_(parameter)

    def forward(self, visible: Tensor, thermal: Tensor) -> Tensor:
        evidence = functional.leaky_relu(self.compare(torch.cat([visible, thermal], 1)))
        moved = shifted(thermal, MAX_SHIFT * self.flow(evidence).tanh())
        return moved.contiguous(memory_format=torch.channels_last)
