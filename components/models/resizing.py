"""Resizing by area in operations that ONNX can hold for any size, unlike adaptive pooling."""

import torch
from torch import Tensor


def area_resized(planes: Tensor, side: int) -> Tensor:
    """N x C x H x W to N x C x side x side, in float32: faint detail would not survive less."""
    with torch.autocast(planes.device.type, enabled=False):
        planes = planes.float()
        rows, columns = (_shares(line, side) for line in (planes[0, 0, :, 0], planes[0, 0, 0]))
        return rows @ (planes @ columns.T)


def _shares(line: Tensor, side: int) -> Tensor:
    """side x length: how much of each cell each of the line's pixels covers."""
    ones = torch.ones_like(line)
    ends, length = ones.cumsum(0) * side / ones.sum(), side / ones.sum()
    cells = torch.arange(side, dtype=line.dtype, device=line.device)[:, None]
    return (torch.minimum(ends, cells + 1) - torch.maximum(ends - length, cells)).clamp_min(0)
