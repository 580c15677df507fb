"""How well a result meets its model's objective, in decibels: the score that picks and gates."""

import math
from typing import Literal

from components.metrics import psnr
from components.pixels import Bytes, to_floats

Objective = Literal["clear", "fusion"]
SCORE_NAMES = {"clear": "psnr", "fusion": "fusion_db"}


def objective_score(
    objective: Objective, result: Bytes, clear: Bytes, thermal: Bytes | None
) -> float:
    """PSNR; or for `fusion`, -20 log10 of Eq. 5, since its target is not the clear image."""
    if objective == "clear" or thermal is None:
        return psnr(result, clear)
    import torch

    from components.losses.reconstruction import FUSION_WEIGHTS, Reconstruction

    arrays = (result, clear, thermal[..., :1])
    images = [torch.from_numpy(to_floats(array)).permute(2, 0, 1)[None] for array in arrays]
    terms = Reconstruction()
    loss = FUSION_WEIGHTS[0] * terms.intensity(*images) + FUSION_WEIGHTS[1] * terms.gradient(
        *images
    )
    return -20 * math.log10(max(float(loss), 1e-5))
