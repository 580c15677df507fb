"""How far an output is from its target, in intensity and in gradient."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from components.models.edges import EdgeStrength

# The weights of SeAFusion (Tang et al., 2022), whose loss Eq. 5 is. The paper gives none.
FUSION_WEIGHTS = (1, 10)
# About 35 dB. Past it, a sample is good enough and must not take all the gradient.
ERROR_FLOOR = 3e-4


def squared_errors(output: Tensor, clear: Tensor) -> Tensor:
    """The mean for each picture."""
    norms: Tensor = torch.linalg.vector_norm(output - clear, dim=(1, 2, 3))
    return norms.square() / clear[0].numel()


def log_error(output: Tensor, clear: Tensor) -> Tensor:
    """Falls as the mean PSNR rises, so thin haze counts as much as dense haze."""
    return (squared_errors(output, clear) / ERROR_FLOOR).log1p().mean()


class Reconstruction(nn.Module):
    """The two terms of IPRDehazeNet's Eq. 5, unweighted.

    With `infrared` (N x 1 x H x W) they are as printed: the target is, at each pixel, the stronger
    of the clear image and the thermal frame. Without, it is the clear image.
    """

    def __init__(self) -> None:
        super().__init__()
        self.edges = EdgeStrength(3)

    def intensity(self, output: Tensor, clear: Tensor, infrared: Tensor | None = None) -> Tensor:
        return functional.l1_loss(output, clear if infrared is None else clear.maximum(infrared))

    def gradient(self, output: Tensor, clear: Tensor, infrared: Tensor | None = None) -> Tensor:
        if infrared is None:
            error: Tensor = self.edges(output - clear)
            return error.mean()
        target = torch.maximum(self.edges(clear), self.edges(infrared.expand_as(clear)))
        return functional.l1_loss(self.edges(output), target)
