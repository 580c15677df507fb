"""The training loop in this process, with no Ray."""

import torch

from components.recipes import load_recipe
from components.training.checkpoints import Checkpoints
from components.training.loop import train
from components.training.trainer import Pretrained

TINY = {"network.thumbnail": 32, "samples.crop": 32, "train.batch": 4, "validation.times": 2}
WITH_CARL = {"losses.consistency": 1, "losses.contrast.weight": 0.1}
# Steps that two ways of computing must agree on. The contrastive loss joins half-way.
EXACT = WITH_CARL | {
    "losses.contrast.start": 0.5,
    "optimiser.lr": 1e-4,
    "resources.precision": "fp32",
}


class Observer:
    def __init__(self, stop_at=None):
        self.stop_at, self.step, self.points, self.notes = stop_at, 0, {}, []

    def progress(self, step, loss, psnr):
        self.step = step

    def metrics(self, step, values):
        self.points[step] = values

    def note(self, message):
        self.notes.append(message)

    def wants_stop(self):
        return self.step + 1 == self.stop_at


def tiny_recipe(base="swift-cpu", steps=8, **overrides):
    return load_recipe(base, {**TINY, "network.width": 8, "train.steps": steps, **overrides})


def narrow_vgg():
    generator, weights = torch.Generator().manual_seed(0), {}
    for index in (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24):
        weights[f"features.{index}.weight"] = 0.3 * torch.randn(3, 3, 3, 3, generator=generator)
        weights[f"features.{index}.bias"] = torch.full([3], 0.1)
    return weights


def run(recipe, data, folder, observer=None, device="cpu"):
    pretrained = Pretrained(extractor=narrow_vgg() if recipe.losses.contrast.weight else None)
    checkpoints, device = Checkpoints(str(folder)), torch.device(device)
    return train(recipe, data, pretrained, checkpoints, observer or Observer(), device, 1)


def momenta(state):
    """Running means of the gradients. A parameter has an entry only if it got one."""
    entries = (one for optimiser in state["optimisers"] for one in optimiser["state"].values())
    return torch.cat([one.get("exp_avg", one.get("momentum")).flatten().cpu() for one in entries])
