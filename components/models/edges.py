"""Edge operators on N x C x H x W tensors, channel by channel, with zero padding."""

import torch
from torch import Tensor
from torch.nn import functional

SOBEL_X = ((-1.0, 0.0, 1.0), (-2.0, 0.0, 2.0), (-1.0, 0.0, 1.0))
SOBEL_Y = tuple(zip(*SOBEL_X, strict=True))
LAPLACE = ((0.0, 1.0, 0.0), (1.0, -4.0, 1.0), (0.0, 1.0, 0.0))


class Stencil(torch.nn.Module):
    """A fixed 3 x 3 filter."""

    kernel: Tensor

    def __init__(self, values: tuple[tuple[float, ...], ...], channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.register_buffer("kernel", torch.tensor(values).repeat(channels, 1, 1, 1), False)

    def forward(self, planes: Tensor) -> Tensor:
        return functional.conv2d(planes, self.kernel, padding=1, groups=self.channels)


class EdgeStrength(torch.nn.Module):
    """|Sobel x| + |Sobel y|."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.along_x, self.along_y = Stencil(SOBEL_X, channels), Stencil(SOBEL_Y, channels)

    def forward(self, planes: Tensor) -> Tensor:
        strength: Tensor = self.along_x(planes).abs() + self.along_y(planes).abs()
        return strength
