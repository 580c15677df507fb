"""FFA-Net (Qin et al., 2020), the backbone of the CARL paper."""

import torch
from torch import Tensor, nn

from components.models.configs import FFAConfig
from components.models.network import Network

GROUPS = 3


def _conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


def _gate(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, hidden, 1),
        nn.ReLU(inplace=True),
        nn.Conv2d(hidden, outputs, 1),
        nn.Sigmoid(),
    )


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = _conv(width, width)
        self.conv2 = _conv(width, width)
        self.channel_gate = _gate(width, width // 8, width)
        self.pixel_gate = _gate(width, width // 8, 1)

    def forward(self, features: Tensor) -> Tensor:
        update = self.conv2(features + self.conv1(features).relu_())
        update = update * self.channel_gate(update.mean((2, 3), keepdim=True))
        return torch.addcmul(features, update, self.pixel_gate(update))


class FFANet(Network):
    mean: Tensor
    std: Tensor

    def __init__(self, config: FFAConfig) -> None:
        super().__init__()
        width = config.width
        self.skips_normalised = config.skip == "normalised"
        self.register_buffer("mean", torch.tensor([0.64, 0.60, 0.58]).view(1, 3, 1, 1), False)
        self.register_buffer("std", torch.tensor([0.14, 0.15, 0.152]).view(1, 3, 1, 1), False)
        self.stem = _conv(3, width)
        self.groups = nn.ModuleList(
            nn.Sequential(*(Block(width) for _ in range(config.blocks)), _conv(width, width))
            for _ in range(GROUPS)
        )
        self.group_gate = _gate(GROUPS * width, width // 16, GROUPS * width)
        self.pixel_gate = _gate(width, width // 8, 1)
        self.head = nn.Sequential(_conv(width, width), _conv(width, 3))

    def forward(self, image: Tensor) -> Tensor:
        normalised = (image - self.mean) / self.std
        features = self.stem(normalised)
        results = []
        for group in self.groups:
            features = features + group(features)
            results.append(features)
        means = torch.cat([result.mean((2, 3), keepdim=True) for result in results], 1)
        weights = self.group_gate(means).chunk(GROUPS, 1)
        fused = results[0] * weights[0] + results[1] * weights[1] + results[2] * weights[2]
        residual: Tensor = self.head(fused * self.pixel_gate(fused))
        return residual + (normalised if self.skips_normalised else image)
