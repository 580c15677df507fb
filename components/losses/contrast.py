"""The contrast-assisted reconstruction loss (CARL, Eq. 1 and 2), and the loss it competes with."""

from typing import Literal

import torch
from torch import Tensor, nn

from components.losses.extractor import Extractor

LAYER_WEIGHTS = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1)
# A negative nearer than this to the clear image would push the output away from the answer.
MIN_NEGATIVE_DISTANCE = 0.02


def carl(distances: Tensor, usable: Tensor, temperature: float) -> Tensor:
    """Eq. 1 for each sample.

    `distances` is N x (1 + K): to the clear image, then to each negative. `usable` is N x K.
    """
    logits = -distances.float() / temperature
    negatives = logits[:, 1:].masked_fill(~usable, -torch.inf)
    return torch.cat([logits[:, :1], negatives], 1).logsumexp(1) - logits[:, 0]


def divided(distances: Tensor, usable: Tensor) -> Tensor:
    """Wu et al. (2021): the distance to the clear image over that to the first negative."""
    return usable[:, 0] * distances[:, 0] / (distances[:, 1] + 1e-7)


def _distance(features: Tensor, others: Tensor) -> Tensor:
    """Each sample's mean absolute difference. Only the sums over channels are made float32."""
    return (features - others).abs().sum(1).float().mean((1, 2)) / features.shape[1]


class ContrastLoss(nn.Module):
    def __init__(
        self, extractor: Extractor, kind: Literal["carl", "divided"], temperature: float
    ) -> None:
        super().__init__()
        self.extractor, self.kind, self.temperature = extractor, kind, temperature

    def forward(self, output: Tensor, clear: Tensor, negatives: list[Tensor]) -> Tensor:
        references = [clear, *negatives]
        with torch.no_grad():
            gaps = torch.stack([(image - clear).abs().mean((1, 2, 3)) for image in negatives], 1)
            usable = gaps > MIN_NEGATIVE_DISTANCE
            fixed = self.extractor(torch.cat(references))
        total = output.new_zeros((), dtype=torch.float32)
        for weight, anchor, others in zip(
            LAYER_WEIGHTS, self.extractor(output), fixed, strict=True
        ):
            distances = torch.stack(
                [_distance(anchor, other) for other in others.chunk(len(references))], 1
            )
            if self.kind == "carl":
                total = total + weight * carl(distances, usable, self.temperature).mean()
            else:
                total = total + weight * divided(distances, usable).mean()
        return total
