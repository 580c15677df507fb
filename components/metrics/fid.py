"""The Fréchet inception distance between results and their ground truth."""

from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from components.hub import find_weights
from components.metrics.inception import SIDE, Inception
from components.pixels import Bytes, Floats, resize, to_floats

NETWORK = "timm/inception_v3.tv_in1k"
# With fewer pictures than features, the covariances are singular and the distance is inflated.
RELIABLE_COUNT = 2048


def frechet_distance(first: Floats, second: Floats) -> float:
    """Between the Gaussians that fit two samples, each N x features."""
    samples = [sample.astype(np.float64) for sample in (first, second)]
    # R of a QR decomposition has R'R = covariance, so the trace of the root is a nuclear norm.
    roots: list[Any] = [
        np.linalg.qr((s - s.mean(0)) / np.sqrt(len(s) - 1), mode="r") for s in samples
    ]
    gap = np.square(samples[0].mean(0) - samples[1].mean(0)).sum()
    traces = sum(np.square(root).sum() for root in roots)
    return max(0.0, float(gap + traces - 2 * np.linalg.norm(roots[0] @ roots[1].T, "nuc")))


class FID:
    """Fetches its network from the Hugging Face hub, once."""

    def __init__(self) -> None:
        self._network = Inception(load_file(find_weights(NETWORK)))
        self._pairs: list[Floats] = []

    def add(self, result: Bytes, clear: Bytes) -> None:
        pictures = np.stack([to_floats(resize(one, SIDE, SIDE)) for one in (result, clear)])
        self._pairs.append(self._network(torch.from_numpy(pictures).permute(0, 3, 1, 2)).numpy())

    def summary(self) -> dict[str, Any]:
        count, features = len(self._pairs), np.stack(self._pairs, 1)
        note = f"{count} pictures are too few for a FID that compares with other sets' or papers'"
        return {
            "fid": frechet_distance(*features) if count > 1 else None,
            "fid_note": note if count < RELIABLE_COUNT else None,
        }
