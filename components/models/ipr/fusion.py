"""Adaptive feature weighted fusion (AFWF) of the two modalities' structure maps."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from components.models.resizing import area_resized

HEADS, HEAD_WIDTH = 3, 8
# Attention over every pixel would be infeasible, so each scale is pooled to this many a side.
GRID = 8


def _tokens(maps: Tensor) -> Tensor:
    return area_resized(maps, GRID).flatten(2).transpose(1, 2)


def fuse(visible: Tensor, infrared: Tensor, alpha: Tensor, beta: Tensor) -> Tensor:
    """Eq. 4: infrared structure is admitted where the visible picture has none."""
    return (1 - visible) * (beta + (alpha - beta) * infrared) * infrared


class AdaptiveFusion(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.embed = nn.ModuleList(nn.Linear(2 * width, HEADS * HEAD_WIDTH) for width in widths)
        self.query_key_value = nn.Linear(HEADS * HEAD_WIDTH, 3 * HEADS * HEAD_WIDTH, bias=False)
        self.output = nn.Linear(HEADS * HEAD_WIDTH, 2)

    def weights(self, visible: Sequence[Tensor], infrared: Sequence[Tensor]) -> Tensor:
        """Eq. 3: N x scales x 2, from attention across the tokens of all scales."""
        pairs = zip(self.embed, visible, infrared, strict=True)
        tokens = [embed(torch.cat([_tokens(v), _tokens(r)], 2)) for embed, v, r in pairs]
        count = len(tokens) * GRID * GRID
        split = self.query_key_value(torch.cat(tokens, 1)).reshape(-1, count, 3, HEADS, HEAD_WIDTH)
        query, key, value = split.permute(2, 0, 3, 1, 4).unbind()
        heads = functional.scaled_dot_product_attention(query, key, value)
        outputs: Tensor = self.output(heads.transpose(1, 2).flatten(2))
        return outputs.reshape(-1, len(tokens), GRID * GRID, 2).mean(2).sigmoid()

    def forward(self, visible: Sequence[Tensor], infrared: Sequence[Tensor]) -> list[Tensor]:
        weights = self.weights(visible, infrared)[..., None, None, None]
        return [
            fuse(v, r, weights[:, scale, 0], weights[:, scale, 1])
            for scale, (v, r) in enumerate(zip(visible, infrared, strict=True))
        ]
