"""The efficient dual attention block (EDAB), with the two units of SCConv (Li et al., 2023)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

GROUPS = 4
THRESHOLD = 0.5


class SpatialReconstruction(nn.Module):
    """SRU: splits features into informative and redundant ones, and crosses the halves."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.GroupNorm(GROUPS, width)

    def forward(self, features: Tensor) -> Tensor:
        scale = self.norm.weight.abs()
        gate = torch.sigmoid(self.norm(features) * (scale / (scale.sum() + 1e-8)).view(1, -1, 1, 1))
        # Soft below the threshold: purely binary masks would leave the norm without a gradient.
        informative = (gate > THRESHOLD).to(gate.dtype)
        redundant = features * gate * (1 - informative)
        first, second = redundant.chunk(2, 1)
        return torch.addcmul(redundant, features, informative) + torch.cat([second, first], 1)


class ChannelReconstruction(nn.Module):
    """CRU: a rich and a cheap transform of each half of the channels, blended per channel."""

    def __init__(self, width: int) -> None:
        super().__init__()
        quarter = width // 4
        self.squeeze = nn.Conv2d(width, 2 * quarter, 1, groups=2, bias=False)
        self.grouped = nn.Conv2d(quarter, width, 3, padding=1, groups=2)
        self.pointwise = nn.Conv2d(quarter, width, 1, bias=False)
        self.widen = nn.Conv2d(quarter, width - quarter, 1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        upper, lower = self.squeeze(features).chunk(2, 1)
        rich = self.grouped(upper) + self.pointwise(upper)
        cheap = torch.cat([self.widen(lower), lower], 1)
        # A softmax of two values is the sigmoid of their difference.
        difference = rich - cheap
        return torch.addcmul(cheap, difference, difference.mean((2, 3), True).sigmoid())


class DualAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, padding=1)
        self.spatial, self.channel = SpatialReconstruction(width), ChannelReconstruction(width)

    def forward(self, features: Tensor) -> Tensor:
        update: Tensor = self.channel(self.spatial(functional.leaky_relu(self.conv(features), 0.1)))
        return features + update
