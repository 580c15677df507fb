"""The call contract that every network keeps."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from components.models.resizing import area_resized


class Network(nn.Module):
    """Maps hazy images to clear ones: N x 3 x H x W, float, RGB in [0, 1], any H and W.

    One that takes thermal has a second input, N x 2 x H x W: the registered frame, and where
    there is one. The output is not clamped, so that a value out of range still has a gradient.
    """

    def graph(self) -> nn.Module:
        """The part that a runtime executes and a bundle stores as ONNX."""
        return self


class FieldNetwork(Network):
    """Predicts from thumbnails a field of gain and offset (and thermal gain), three channels each.

    clear = gain * hazy + offset + thermal gain * thermal, with the field enlarged bilinearly.
    """

    def __init__(self, field: nn.Module, thumbnail: int) -> None:
        super().__init__()
        self.field, self.thumbnail = field, thumbnail

    def forward(self, image: Tensor, infrared: Tensor | None = None) -> Tensor:
        inputs = [image] if infrared is None else [image, infrared]
        if image.shape[2:] != (self.thumbnail, self.thumbnail):
            inputs = [area_resized(one, self.thumbnail) for one in inputs]
        # Split while it is small: the gradient of a split is a slow copy.
        parts = [
            functional.interpolate(
                part.contiguous(memory_format=torch.channels_last), image.shape[2:], mode="bilinear"
            )
            for part in torch.split(self.field(*inputs), 3, 1)
        ]
        clear = torch.addcmul(parts[1], parts[0], image)
        return clear if infrared is None else torch.addcmul(clear, parts[2], infrared[:, :1])

    def graph(self) -> nn.Module:
        return self.field
