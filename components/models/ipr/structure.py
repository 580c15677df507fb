"""Multi-scale feature extraction (MSFE): one modality's structure maps, at three scales."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from components.models.ipr.attention import DualAttention


class MultiScaleStructure(nn.Module):
    """Eq. 2. Without `attentive`, the ablation's base: each scale's sigmoid alone."""

    def __init__(self, widths: Sequence[int], attentive: bool = True) -> None:
        super().__init__()
        self.joins = nn.ModuleList(
            nn.Sequential(nn.Conv2d(upper + lower, lower, 1), DualAttention(lower))
            for upper, lower in pairwise(widths)
            if attentive
        )
        self.maps = nn.ModuleList(
            nn.Sequential(
                DualAttention(width) if attentive else nn.Identity(),
                nn.Conv2d(width, width, 1),
                nn.Sigmoid(),
            )
            for width in widths
        )

    def forward(self, scales: Sequence[Tensor]) -> list[Tensor]:
        scales = list(scales)
        for level, join in enumerate(self.joins):
            shrunk = functional.avg_pool2d(scales[level], 2, ceil_mode=True)
            scales[level + 1] = join(torch.cat([shrunk, scales[level + 1]], 1))
        return [to_map(features) for to_map, features in zip(self.maps, scales, strict=True)]
