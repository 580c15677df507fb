"""FFA-Net (Qin et al., 2020), the backbone of the CARL paper."""

from collections.abc import Iterator
from itertools import count, repeat

import torch
from torch import Tensor, nn
from torch.nn import functional

from components.models.configs import FFAConfig
from components.models.network import Network


def _conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


def _gate(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, hidden, 1),
        nn.ReLU(inplace=True),
        nn.Conv2d(hidden, outputs, 1),
        nn.Sigmoid(),
    )


def _mean(features: Tensor, shared: Tensor | None) -> Tensor:
    """`shared` stands in for the global mean, except where it is NaN."""
    if shared is None:
        # A mean's gradient is a whole tensor in the wrong layout. A sum's is only a view.
        return features.sum((2, 3), True) / (features.shape[2] * features.shape[3])
    return torch.where(shared.isnan(), functional.adaptive_avg_pool2d(features, 1), shared)


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = _conv(width, width)
        self.conv2 = _conv(width, width)
        self.channel_gate = _gate(width, width // 8, width)
        self.pixel_gate = _gate(width, width // 8, 1)

    def forward(self, features: Tensor, shared: Tensor | None) -> tuple[Tensor, Tensor]:
        update = self.conv2(features + self.conv1(features).relu_())
        mean = _mean(update, shared)
        update = update * self.channel_gate(mean)
        return torch.addcmul(features, update, self.pixel_gate(update)), mean


class Group(nn.ModuleList):
    def forward(
        self, features: Tensor, shared: Iterator[Tensor | None], means: list[Tensor]
    ) -> Tensor:
        *blocks, closing = self
        update = features
        for block in blocks:
            update, mean = block(update, next(shared))
            means.append(mean)
        return torch.add(features, closing(update))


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
            Group([*(Block(width) for _ in range(config.blocks)), _conv(width, width)])
            for _ in range(config.groups)
        )
        self.group_gate = _gate(config.groups * width, width // 16, config.groups * width)
        self.pixel_gate = _gate(width, width // 8, 1)
        self.head = nn.Sequential(_conv(width, width), _conv(width, 3))

    def forward(self, image: Tensor) -> Tensor:
        return self.with_means(image, repeat(None))[0]

    def with_means(
        self, image: Tensor, shared: Iterator[Tensor | None]
    ) -> tuple[Tensor, list[Tensor]]:
        """The result, and the global means that it used, in order."""
        means: list[Tensor] = []
        normalised = (image - self.mean) / self.std
        features = self.stem(normalised)
        results = []
        for group in self.groups:
            features = group(features, shared, means)
            results.append(features)
        last = [_mean(result, next(shared)) for result in results]
        weights = self.group_gate(torch.cat(last, 1)).chunk(len(results), 1)
        fused = results[0] * weights[0] + results[1] * weights[1] + results[2] * weights[2]
        residual: Tensor = self.head(fused * self.pixel_gate(fused))
        return residual + (normalised if self.skips_normalised else image), means + last

    def graph(self) -> nn.Module:
        return Tileable(self)


class Tileable(nn.Module):
    """Also takes and gives the global means, so that a picture's tiles can share them."""

    def __init__(self, network: FFANet) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, shared: Tensor) -> tuple[Tensor, Tensor]:
        """`shared` is 1 x C x count x 1."""
        result, means = self.network.with_means(image, (shared.narrow(2, n, 1) for n in count()))
        return result, torch.cat(means, 2)
