"""Edge operators on N x C x H x W tensors, channel by channel, with the rim repeated."""

import torch
from torch import Tensor, nn
from torch.nn import functional

SOBEL_X = ((-1.0, 0.0, 1.0), (-2.0, 0.0, 2.0), (-1.0, 0.0, 1.0))
SOBEL_Y = tuple(zip(*SOBEL_X, strict=True))
LAPLACE = ((0.0, 1.0, 0.0), (1.0, -4.0, 1.0), (0.0, 1.0, 0.0))


class Stencil(nn.Module):
    """A fixed 3 x 3 filter."""

    kernel: Tensor

    def __init__(self, values: tuple[tuple[float, ...], ...], channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.register_buffer("kernel", torch.tensor(values).repeat(channels, 1, 1, 1), False)

    def forward(self, planes: Tensor) -> Tensor:
        padded = functional.pad(planes, (1, 1, 1, 1), mode="replicate")
        return functional.conv2d(padded, self.kernel, groups=self.channels)


class EdgeStrength(nn.Module):
    """|Sobel x| + |Sobel y|."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.along_x, self.along_y = Stencil(SOBEL_X, channels), Stencil(SOBEL_Y, channels)

    def forward(self, planes: Tensor) -> Tensor:
        strength: Tensor = self.along_x(planes).abs() + self.along_y(planes).abs()
        return strength
