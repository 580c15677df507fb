"""Inception-v3's pooled features (Szegedy et al., 2016), computed straight from its weights."""

import torch
from torch import Tensor
from torch.nn import functional

SIDE = 299
# Each block is a list of branches, and each branch a chain of layers. `avg` and `max` are
# poolings, `/` is a stride of 2 with no padding, and `a|b` concatenates two layers.
_A = ["1x1", "5x5_1 5x5_2", "3x3dbl_1 3x3dbl_2 3x3dbl_3", "avg _pool"]
_B = ["3x3/", "3x3dbl_1 3x3dbl_2 3x3dbl_3/", "max"]
_C = ["1x1", "7x7_1 7x7_2 7x7_3", " ".join(f"7x7dbl_{n}" for n in range(1, 6)), "avg _pool"]
_D = ["3x3_1 3x3_2/", "7x7x3_1 7x7x3_2 7x7x3_3 7x7x3_4/", "max"]
_E = ["1x1", "3x3_1 3x3_2a|3x3_2b", "3x3dbl_1 3x3dbl_2 3x3dbl_3a|3x3dbl_3b", "avg _pool"]
BLOCKS = {"5b": _A, "5c": _A, "5d": _A, "6a": _B, "6b": _C, "6c": _C, "6d": _C, "6e": _C}
BLOCKS |= {"7a": _D, "7b": _E, "7c": _E}


class Inception:
    def __init__(self, weights: dict[str, Tensor]) -> None:
        self._weights = weights

    @torch.inference_mode()
    def __call__(self, images: Tensor) -> Tensor:
        """N x 3 x 299 x 299 in [0, 1] to N x 2048."""
        features = self._conv("Conv2d_1a_3x3", 2 * images - 1, stride=2, padded=False)
        features = self._conv("Conv2d_2b_3x3", self._conv("Conv2d_2a_3x3", features, padded=False))
        features = self._conv("Conv2d_3b_1x1", functional.max_pool2d(features, 3, 2))
        features = functional.max_pool2d(self._conv("Conv2d_4a_3x3", features, padded=False), 3, 2)
        for name, branches in BLOCKS.items():
            features = torch.cat([self._branch(name, chain, features) for chain in branches], 1)
        return features.mean((2, 3))

    def _branch(self, block: str, chain: str, features: Tensor) -> Tensor:
        for layer in chain.split():
            if layer == "avg":
                features = functional.avg_pool2d(features, 3, 1, 1)
            elif layer == "max":
                features = functional.max_pool2d(features, 3, 2)
            else:
                names = (f"Mixed_{block}.branch{name}" for name in layer.rstrip("/").split("|"))
                stride = 2 if layer.endswith("/") else 1
                features = torch.cat(
                    [self._conv(n, features, stride, stride == 1) for n in names], 1
                )
        return features

    def _conv(self, name: str, features: Tensor, stride: int = 1, padded: bool = True) -> Tensor:
        kernel = self._weights[f"{name}.conv.weight"]
        padding = [side // 2 * padded for side in kernel.shape[2:]]
        mean, variance, scale, shift = (
            self._weights[f"{name}.bn.{part}"]
            for part in ("running_mean", "running_var", "weight", "bias")
        )
        features = functional.conv2d(features, kernel, None, stride, padding)
        return functional.batch_norm(features, mean, variance, scale, shift, eps=1e-3).relu_()
