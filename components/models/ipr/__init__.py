"""IPRDehazeNet (Du et al.): dehazing with a registered thermal frame.

Like `swift`, it looks at the whole frame at one working size, and its result is carried to any
other size as a smooth field. So it never sees a scale that it was not trained on.
"""

from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn import functional

from components.models.configs import IPRConfig
from components.models.ipr.alignment import FeatureAlignment
from components.models.ipr.extraction import EncoderDecoder, layer, resized_like
from components.models.ipr.fusion import AdaptiveFusion
from components.models.ipr.structure import MultiScaleStructure
from components.models.network import FieldNetwork

MAX_LOG_GAIN = 4.0
CUES = 9


class IPRField(nn.Module):
    """Image (N x 3 x H x W) and thermal (N x 2 x H x W) to a field of half that size."""

    def __init__(self, config: IPRConfig) -> None:
        super().__init__()
        widths, half = [n * config.width for n in (2, 3, 4)], config.width
        self.visible_stem, self.thermal_stem = layer(CUES, half, 2), layer(3, half, 2)
        self.visible_entry, self.thermal_entry = (
            layer(half, widths[0], 2),
            layer(half, widths[0], 2),
        )
        self.alignment = FeatureAlignment(widths[0])
        self.visible, self.thermal = EncoderDecoder(widths), EncoderDecoder(widths)
        self.visible_structure = MultiScaleStructure(widths, config.msfe)
        self.thermal_structure = MultiScaleStructure(widths, config.msfe)
        self.fusion = AdaptiveFusion(widths) if config.afwf else None
        self.reconstruction = EncoderDecoder(widths, guided=True)
        self.narrow = nn.Conv2d(widths[0], half, 1)
        self.join = nn.Conv2d(2 * half, half, 1)
        self.finish = layer(half, half)
        self.head = nn.Conv2d(half, 7, 1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)
        # Zero padding would draw a frame around a picture of fog.
        for module in self.modules():
            if isinstance(module, nn.Conv2d) and module.kernel_size != (1, 1):
                module.padding_mode = "replicate"

    def forward(self, image: Tensor, infrared: Tensor | None = None) -> Tensor:
        blind = infrared is None
        infrared = torch.zeros_like(image[:, :2]) if infrared is None else infrared
        heat, trust = infrared[:, :1], _feathered(infrared[:, 1:])
        cues, veil = _cues(image)
        fine_visible = self.visible_stem(cues)
        thermal_cues = [6 * heat - 3, 20 * (heat - _blurred(heat)), torch.ones_like(heat)]
        fine_thermal = self.thermal_stem(torch.cat(thermal_cues, 1) * trust)
        visible = self.visible_entry(fine_visible)
        thermal = self.alignment(visible, self.thermal_entry(fine_thermal))

        visible_scales, coarse = self.visible(visible)
        thermal_scales, prior = self.thermal(thermal)
        seen, felt = self.visible_structure(visible_scales), self.thermal_structure(thermal_scales)
        fused = self.fusion(seen, felt) if self.fusion else [*map(torch.add, seen, felt)]
        _, features = self.reconstruction(visible + coarse + prior, fused)

        fine = self.join(torch.cat([fine_visible, fine_thermal], 1))
        output = self.head(self.finish(fine + resized_like(self.narrow(features), fine)))
        field = _field(output.float(), _halved(image), veil, _halved(heat), _halved(trust))
        return field[:, :6] if blind else field


class IPRDehazeNet(FieldNetwork):
    def __init__(self, config: IPRConfig) -> None:
        super().__init__(IPRField(config), config.thumbnail)


def _halved(planes: Tensor) -> Tensor:
    """Local means on the grid of a convolution of stride 2."""
    return functional.avg_pool2d(planes.float(), 2, ceil_mode=True)


def _blurred(planes: Tensor) -> Tensor:
    """5 x 5 means. On one channel, sums of slices are twenty times faster than pooling."""
    padded = functional.pad(planes, (2, 2, 2, 2), mode="replicate")
    windows = [slice(start, start - 4 or None) for start in range(5)]
    rows = reduce(torch.add, (padded[..., window, :] for window in windows))
    return reduce(torch.add, (rows[..., window] for window in windows)) / 25


def _feathered(mask: Tensor) -> Tensor:
    """Thermal fades out before the rim of its view, so that no border shows."""
    return (2 * _blurred(_blurred(mask)) - 1).clamp(0, 1).square()


def _cues(image: Tensor) -> tuple[Tensor, Tensor]:
    """The picture with what dense haze leaves of it made large, and the colour of that haze."""
    image = image.float()
    grey = image.mean(1, True)
    detail = grey - _blurred(grey)
    contrast = _blurred(detail.abs()) + 1e-3
    # The haze's colour must be known to a grey level, so it is read where all is bright and flat.
    haziness = (image.amin(1, True) + 0.01).square().square() / contrast.square()
    veil = (image * haziness).sum((2, 3), True) / haziness.sum((2, 3), True)
    gap = image - veil
    rows = torch.ones_like(grey).cumsum(2)
    cues = [
        4 * image - 2,
        gap.sign() * (1 + 100 * gap.abs()).log() / 2,
        detail / contrast / 2,
        contrast.log() + 5,
        3 * rows / rows.amax(2, True) - 1.5,
    ]
    return torch.cat(cues, 1), veil


def _field(output: Tensor, image: Tensor, veil: Tensor, heat: Tensor, trust: Tensor) -> Tensor:
    """Gain, offset and thermal gain. Brightness and detail are restored separately, so that
    noise need not be amplified where only the brightness can be known."""
    drives = torch.cat([output[:, :1], output[:, :1] + output[:, 5:6]], 1)
    # A gain below 1 adds haze, so it is made hard to reach. A floor would stop all learning there.
    log_gains = MAX_LOG_GAIN * torch.tanh(functional.leaky_relu(drives + 0.7, 0.1) / MAX_LOG_GAIN)
    gain, detail_gain = log_gains.exp().chunk(2, 1)
    # Only what the haze has hidden may be made up, so a picture with none stays as it is.
    opacity = 1 - 1 / gain
    guess = 0.3 * output[:, 1:2] + 0.1 * output[:, 2:5]
    restored = veil + gain * (image - veil) + opacity * guess
    thermal_gain = 0.5 * output[:, 6:] * trust * opacity
    offset = restored - detail_gain * image - thermal_gain * heat
    return torch.cat([detail_gain.expand_as(offset), offset, thermal_gain.expand_as(offset)], 1)
