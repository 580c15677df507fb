"""The fixed, pretrained network in whose features the contrastive losses measure distance."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from components.errors import UsageError
from components.models.pickled import read_pickled_weights

# Where the convolutions are in torchvision's `features`, up to relu5_1. A gap of 3 holds a pooling.
VGG_CONVOLUTIONS = {
    "VGG-19": (0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28),
    "VGG-16": (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24),
}


class Extractor(nn.Module):
    """Gives the features at the end of each of its five stages."""

    def __init__(self, stages: list[nn.Module]) -> None:
        super().__init__()
        self.stages = nn.ModuleList(stages)
        self.requires_grad_(False)

    def forward(self, image: Tensor) -> list[Tensor]:
        features = []
        for stage in self.stages:
            image = stage(image)
            features.append(image)
        return features


def read_extractor_weights(path: Path) -> dict[str, Tensor]:
    """Only the tensors that the extractor uses: a VGG's classifier is nine tenths of its file."""
    try:
        # The hub's cache resolves to files with no suffix.
        pickled = path.suffix in {".pt", ".pth"}
        weights = read_pickled_weights(path) if pickled else load_file(path)
    except SafetensorError as error:
        raise UsageError(f"{path} is not a safetensors or PyTorch weights file.") from error
    wanted = ("features.", "conv1.", "bn1.", "layer")
    return {key: tensor.clone() for key, tensor in weights.items() if key.startswith(wanted)}


def create_extractor(weights: dict[str, Tensor]) -> Extractor:
    for positions in VGG_CONVOLUTIONS.values():
        if all(_is_kernel(weights.get(f"features.{index}.weight")) for index in positions):
            return _vgg(weights, positions)
    if "layer4.1.bn2.weight" in weights and "layer1.2.bn1.weight" not in weights:
        return _resnet18(weights)
    raise UsageError("The extractor's weights are not those of VGG-19, VGG-16 or ResNet-18.")


def _is_kernel(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.ndim == 4


def _conv(weight: Tensor, bias: Tensor, stride: int = 1) -> nn.Conv2d:
    outputs, inputs, size, _ = weight.shape
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, device="meta")
    conv.load_state_dict({"weight": weight.float(), "bias": bias.float()}, assign=True)
    return conv


def _vgg(weights: dict[str, Tensor], positions: tuple[int, ...]) -> Extractor:
    stages: list[nn.Module] = []
    layers: list[nn.Module] = []
    for previous, index in zip((None, *positions), positions, strict=False):
        pooled = previous is not None and index - previous == 3
        if pooled:
            layers.append(nn.MaxPool2d(2))
        conv = _conv(weights[f"features.{index}.weight"], weights[f"features.{index}.bias"])
        layers += [conv, nn.ReLU(inplace=True)]
        if pooled or previous is None:
            stages.append(nn.Sequential(*layers))
            layers = []
    return Extractor(stages)


class _BasicBlock(nn.Module):
    def __init__(self, first: nn.Module, second: nn.Module, shortcut: nn.Module) -> None:
        super().__init__()
        self.first, self.second, self.shortcut = first, second, shortcut

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.second(self.first(features).relu_()) + self.shortcut(features))


def _resnet18(weights: dict[str, Tensor]) -> Extractor:
    def conv(name: str, norm: str, stride: int = 1) -> nn.Conv2d:
        """The convolution with its frozen batch norm folded in."""
        scale = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
        return _conv(weights[f"{name}.weight"] * scale.view(-1, 1, 1, 1), bias, stride)

    def block(name: str, stride: int = 1) -> nn.Module:
        first = conv(f"{name}.conv1", f"{name}.bn1", stride)
        second = conv(f"{name}.conv2", f"{name}.bn2")
        if stride == 1:
            return _BasicBlock(first, second, nn.Identity())
        return _BasicBlock(first, second, conv(f"{name}.downsample.0", f"{name}.downsample.1", 2))

    return Extractor(
        [
            nn.Sequential(conv("conv1", "bn1", 2), nn.ReLU()),
            nn.Sequential(nn.MaxPool2d(3, 2, 1), block("layer1.0"), block("layer1.1")),
            *(nn.Sequential(block(f"layer{n}.0", 2), block(f"layer{n}.1")) for n in (2, 3, 4)),
        ]
    )
