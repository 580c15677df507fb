"""The call contract that every network keeps."""

from torch import nn


class Network(nn.Module):
    """Maps hazy images to clear ones: N x 3 x H x W, float, RGB in [0, 1], any H and W.

    The output is not clamped, so that a value out of range still has a gradient.
    """

    def graph(self) -> nn.Module:
        """The part that a runtime executes and a bundle stores as ONNX."""
        return self
