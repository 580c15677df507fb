"""A network whose cost does not depend on the picture's size.

The scattering model inverts to clear = gain * hazy + offset, and both vary slowly. A small U-Net
predicts them from a thumbnail of the whole picture.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from components.models.configs import SwiftConfig
from components.models.network import FieldNetwork

MAX_LOG_GAIN = 3.0


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, 3, stride, padding=1)
    nn.init.kaiming_normal_(conv.weight, a=1)
    return nn.Sequential(conv, nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = _layer(width, width)

    def forward(self, features: Tensor) -> Tensor:
        update: Tensor = self.layer(features)
        return features + update


class FieldNet(nn.Module):
    """Thumbnail (N x 3 x T x T) to gain and offset (N x 6 x T/4 x T/4)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = [2 * width, 3 * width, 4 * width]
        self.stem = _layer(3, width, stride=2)
        self.down = nn.ModuleList(
            nn.Sequential(_layer(inputs, outputs, stride=2), Residual(outputs))
            for inputs, outputs in zip([width + 3, *widths], widths, strict=False)
        )
        self.context = nn.Sequential(
            nn.Conv2d(2 * widths[-1], 8 * width, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(8 * width, widths[-1] + 3, 1),
        )
        self.bottom = Residual(widths[-1])
        self.narrow = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 1)
            for inputs, outputs in zip(widths[:0:-1], widths[-2::-1], strict=True)
        )
        self.up = nn.ModuleList(_layer(outputs, outputs) for outputs in widths[-2::-1])
        self.head = nn.Conv2d(widths[0], 4, 3, padding=1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, thumbnail: Tensor) -> Tensor:
        features = torch.cat([self.stem(4 * thumbnail - 2), _priors(thumbnail)], 1)
        skips = []
        for stage in self.down:
            features = stage(features)
            skips.append(features)
        summary = torch.cat([features.mean((2, 3), True), features.amax((2, 3), True)], 1)
        context = self.context(summary)
        features = self.bottom(features + context[:, 3:])
        for narrow, layer, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            features = layer(skip + functional.interpolate(narrow(features), scale_factor=2.0))
        # The field multiplies every pixel, so it keeps full precision under autocast.
        output = self.head(features).float()
        gain = (MAX_LOG_GAIN * torch.tanh(output[:, :1] / MAX_LOG_GAIN)).exp()
        airlight = 0.85 + 0.1 * (context[:, :3].float() + output[:, 1:])
        return torch.cat([gain.expand_as(airlight), airlight * (1 - gain)], 1)


def _priors(thumbnail: Tensor) -> Tensor:
    """The classic cues to haze, at half size: dark channel, bright channel and saturation."""
    darkest = -functional.max_pool2d(-thumbnail.amin(1, True), 2)
    brightest = functional.max_pool2d(thumbnail.amax(1, True), 2)
    dark_channel = -functional.max_pool2d(-darkest, 5, 1, 2)
    return torch.cat([4 * dark_channel - 1.5, 4 * brightest - 3, 6 * (brightest - darkest) - 1], 1)


class Swift(FieldNetwork):
    def __init__(self, config: SwiftConfig) -> None:
        super().__init__(FieldNet(config.width), config.thumbnail)
