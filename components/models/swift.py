"""A network whose cost does not depend on the picture's size.

The scattering model inverts to clear = gain * hazy + offset, and both vary slowly. A small U-Net
predicts them from a thumbnail of the whole picture.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from components.haze.scattering import SCATTERING
from components.models.configs import SwiftConfig
from components.models.network import FieldNetwork

MAX_LOG_GAIN = 3.0
CUES = 16
BLANK_CONTRAST = 1.5 / 255


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    # Zero padding would draw a frame around a picture of fog.
    conv = nn.Conv2d(inputs, outputs, 3, stride, padding=1, padding_mode="replicate")
    nn.init.kaiming_normal_(conv.weight, a=1)
    return nn.Sequential(conv, nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = _layer(width, width)

    def forward(self, features: Tensor) -> Tensor:
        update: Tensor = self.layer(features)
        return features + update


class Context(nn.Module):
    """The light and the haze's density are facts of the whole picture."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(
            nn.Conv2d(2 * width, width, 1), nn.ReLU(inplace=True), nn.Conv2d(width, 2 * width, 1)
        )

    def forward(self, features: Tensor) -> Tensor:
        summary = torch.cat([features.mean((2, 3), True), features.amax((2, 3), True)], 1)
        scale, shift = self.mix(summary).chunk(2, 1)
        return torch.addcmul(shift, features, 2 * scale.sigmoid())


class Decast(nn.Module):
    """The colour cast of a restored picture, from the two causes that it can have.

    Fine haze hides more blue than red. And where a high gain has amplified the haze's own shades,
    grey is the best guess. Neither can make up a hue, so neither shows as blotches.
    """

    def __init__(self, local_width: int, global_width: int) -> None:
        super().__init__()
        self.doubt, self.fineness = nn.Conv2d(local_width, 1, 1), nn.Conv2d(global_width, 1, 1)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(
        self, features: Tensor, summary: Tensor, gain: Tensor, mean: Tensor, airlight: Tensor
    ) -> Tensor:
        opacity = (1 - 1 / gain).relu()
        scene = _smoothed(gain * (mean - airlight))
        excess = scene.new_tensor(SCATTERING).log().view(1, 3, 1, 1) * _smoothed(gain.log())
        bluish = -scene * excess * 2 * (self.fineness(summary) - 2).sigmoid()
        restored = airlight + scene - bluish
        doubt = _smoothed(opacity * (self.doubt(features) - 2).sigmoid())
        cast: Tensor = bluish + doubt * (restored - restored.mean(1, True))
        return cast


def _smoothed(planes: Tensor) -> Tensor:
    return functional.avg_pool2d(planes, 5, 1, 2, count_include_pad=False)


class FieldNet(nn.Module):
    """Thumbnail (N x 3 x T x T) to gain and offset (N x 6 x T/4 x T/4)."""

    def __init__(self, width: int, decast: bool) -> None:
        super().__init__()
        widths = [2 * width, 3 * width, 4 * width, 4 * width]
        self.stem = nn.Conv2d(3, width, 4, 4)
        self.entry = _layer(width + CUES, widths[0])
        self.down = nn.ModuleList(
            nn.Sequential(_layer(inputs, outputs, stride=2), Context(outputs), Residual(outputs))
            for inputs, outputs in pairwise(widths)
        )
        self.narrow = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 1)
            for inputs, outputs in zip(widths[:0:-1], widths[-2::-1], strict=True)
        )
        self.up = nn.ModuleList(_layer(outputs, outputs) for outputs in widths[-2::-1])
        self.head, self.colour = nn.Conv2d(widths[0], 2, 1), nn.Conv2d(widths[-1], 5, 1)
        for parameter in (*self.head.parameters(), *self.colour.parameters()):
            nn.init.zeros_(parameter)
        self.decast = Decast(widths[0], widths[-1]) if decast else None

    def forward(self, thumbnail: Tensor) -> Tensor:
        cues, mean, veil, contrast = _cues(thumbnail)
        detail = thumbnail - functional.interpolate(mean, scale_factor=4.0)
        features = self.entry(torch.cat([self.stem(16 * detail).abs(), cues], 1))
        skips = []
        for stage in self.down:
            skips.append(features)
            features = stage(features)
        summary = features.mean((2, 3), True)
        for narrow, layer, skip in zip(self.narrow, self.up, skips[::-1], strict=True):
            features = layer(skip + functional.interpolate(narrow(features), scale_factor=2.0))
        # The field multiplies every pixel, so it keeps full precision under autocast.
        with torch.autocast(thumbnail.device.type, enabled=False):
            drive, light = self.head(features.float()).chunk(2, 1)
            level, tinted, tint = self.colour(summary.float()).split([1, 1, 3], 1)
        gain = (MAX_LOG_GAIN * torch.tanh(drive / MAX_LOG_GAIN)).exp()
        # The airlight has one hue for the whole picture. Local ones would show as blotches.
        grey = veil.mean(1, True)
        airlight = (
            grey + 0.1 * (level + 0.3 * light) + tinted.sigmoid() * (veil - grey) + 0.01 * tint
        )
        # A blank cell holds only noise and steps of rounding, which would become bands in the sky.
        # Its mean is restored, but its detail is not amplified.
        blankness = 1 / (1 + (functional.max_pool2d(contrast, 3, 1, 1) / BLANK_CONTRAST) ** 2)
        withheld = (gain - 1) * blankness
        offset = airlight * (1 - gain) + withheld * mean
        if self.decast:
            with torch.autocast(thumbnail.device.type, enabled=False):
                offset = offset - self.decast(
                    features.float(), summary.float(), gain, mean, airlight
                )
        return torch.cat([(gain - withheld).expand_as(offset), offset], 1)


def _cell_maxima(planes: Tensor) -> Tensor:
    """Whole rows are compared first, which is twice as fast as pooling both ways."""
    for _ in range(2):
        planes = torch.maximum(planes[:, :, ::2], planes[:, :, 1::2])
    return functional.max_pool2d(planes, (1, 4))


def _cues(thumbnail: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each cell of 4 x 4 pixels: cues to haze, its mean, the haze's colour, its contrast."""
    mean = functional.avg_pool2d(thumbnail, 4)
    darkest = -_cell_maxima(-thumbnail).amax(1, True)
    brightest = _cell_maxima(thumbnail)
    contrast = (brightest - mean).mean(1, True)
    grey = mean.mean(1, True)
    rows = torch.linspace(-1, 1, mean.shape[2], device=mean.device)[:, None].expand_as(grey)
    haziness = (darkest + 0.01) ** 4 / (contrast + 0.003)
    veil = (mean * haziness).sum((2, 3), True) / haziness.sum((2, 3), True)
    floors = [-functional.max_pool2d(-darkest, 3, 1, 1)]
    floors.append(-functional.max_pool2d(-floors[0], 3, 1, 1))
    floors.append(darkest.amin((2, 3), True))
    cues = [
        *((darkest - floor + 0.01).log() + 3 for floor in floors[1:]),
        (floors[1] - floors[2] + 0.01).log() + 3,
        6 * floors[1] - 1.5,
        (8 * floors[2] - 1.5).expand_as(grey),
        4 * (mean - veil),
        4 * grey - 2,
        10 * (mean - grey),
        4 * darkest - 1.5,
        (darkest + 0.02).log() + 1.5,
        (contrast + 0.002).log() + 3.5,
        rows,
    ]
    return torch.cat(cues, 1), mean, veil, contrast


class Swift(FieldNetwork):
    def __init__(self, config: SwiftConfig) -> None:
        super().__init__(FieldNet(config.width, config.decast), config.thumbnail)
