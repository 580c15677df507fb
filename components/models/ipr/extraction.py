"""Multi-modal feature extraction (MMFE): an encoder-decoder with Sobel and Laplace streams."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from components.models.edges import LAPLACE, EdgeStrength, Stencil
from components.models.ipr.attention import DualAttention


def layer(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, 3, stride, padding=1)
    nn.init.kaiming_normal_(conv.weight, a=1)
    return nn.Sequential(conv, nn.LeakyReLU(0.1, inplace=True))


def resized_like(features: Tensor, other: Tensor) -> Tensor:
    return functional.interpolate(features, other.shape[2:], mode="bilinear")


class TextureFilter(nn.Module):
    """Eq. 1: weak textures through the Laplacian, strong ones through the Sobel operator."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.laplace, self.sobel = Stencil(LAPLACE, width), EdgeStrength(width)
        self.weak = nn.Sequential(layer(width, width), nn.Conv2d(width, width // 2, 1))
        self.strong = nn.Conv2d(width, width // 2, 1)
        self.project = nn.Conv2d(width, width, 1)
        # Both operators amplify several times over, which a stack of these would compound.
        self.project.weight.data /= 8

    def forward(self, features: Tensor) -> Tensor:
        streams = [self.weak(features + self.laplace(features)), self.strong(self.sobel(features))]
        update: Tensor = self.project(torch.cat(streams, 1))
        return features + update


class GlobalContext(nn.Module):
    """The light and the haze's density are facts of the whole picture."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(
            nn.Conv2d(2 * width, 2 * width, 1), nn.LeakyReLU(0.1), nn.Conv2d(2 * width, width, 1)
        )

    def forward(self, features: Tensor) -> Tensor:
        summary = torch.cat([features.mean((2, 3), True), features.amax((2, 3), True)], 1)
        context: Tensor = self.mix(summary)
        return features + context


class EncoderDecoder(nn.Module):
    """Three levels. A `guided` one takes the fused structure at each level of its encoder."""

    def __init__(self, widths: Sequence[int], *, guided: bool = False) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(map(TextureFilter, widths))
        self.down = nn.ModuleList(layer(upper, lower, 2) for upper, lower in pairwise(widths))
        self.bottom = nn.Sequential(GlobalContext(widths[-1]), DualAttention(widths[-1]))
        self.narrow = nn.ModuleList(nn.Conv2d(low, up, 1) for up, low in pairwise(widths))
        self.decoders = nn.ModuleList(layer(2 * width, width) for width in widths[:-1])
        self.guides = nn.ModuleList(nn.Conv2d(width, width, 1) for width in widths if guided)

    def forward(
        self, features: Tensor, guides: Sequence[Tensor] = ()
    ) -> tuple[list[Tensor], Tensor]:
        """Each level's encoder and decoder features together, and the decoder's last alone."""
        encoded = []
        for level, encoder in enumerate(self.encoders):
            features = self.down[level - 1](features) if level else features
            features = features + 4 * self.guides[level](guides[level]) if guides else features
            features = encoder(features)
            encoded.append(features)
        features = self.bottom(features)
        scales = [encoded[-1] + features]
        for level in reversed(range(len(self.decoders))):
            enlarged = resized_like(self.narrow[level](features), encoded[level])
            features = self.decoders[level](torch.cat([encoded[level], enlarged], 1))
            scales.insert(0, encoded[level] + features)
        return scales, features
