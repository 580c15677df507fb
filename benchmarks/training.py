"""A training step of the `carl` recipe, against a plain eager float32 loop with the same loss."""

import copy
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from benchmarks.rows import Row, seconds_of, versus
from components.losses.contrast import LAYER_WEIGHTS
from components.losses.extractor import VGG_CONVOLUTIONS, create_extractor
from components.models.devices import compute_dtype, tune_for_training
from components.models.factory import create_network
from components.recipes import Recipe, load_recipe
from components.training.trainer import Pretrained, Trainer

NEGATIVES = ("hazy", "other0", "other1", "other2", "restored0")
VGG_WIDTHS = (64, 64, 128, 128, 256, 256, 256, 256, 512, 512, 512, 512, 512)
CPU_CROP = 120


def run(gpu: bool) -> Iterator[Row]:
    device = torch.device("cuda" if gpu else "cpu")
    recipe, vgg = load_recipe("carl"), _random_vgg()
    crop = recipe.samples.crop if gpu else CPU_CROP
    shape = (recipe.train.batch, crop, crop, 3)
    batch = {
        name: torch.randint(0, 256, shape, dtype=torch.uint8) for name in ("clear", *NEGATIVES)
    }
    plain, repeats = _plain_step(recipe, vgg, batch, device), 20 if gpu else 2
    loss = plain()
    theirs = seconds_of(plain, repeats, warm_up=False)
    tune_for_training()
    for precision in ["fp32", "auto"][: 1 if compute_dtype("auto", device) == torch.float32 else 2]:
        settings = load_recipe("carl", {"resources.precision": precision})
        trainer = Trainer(settings, Pretrained(extractor=vgg), device)
        gap = abs(trainer.train_on(batch)["loss"].item() / loss - 1)
        ours = seconds_of(
            lambda one=trainer: one.train_on(batch)["loss"].item(), repeats, warm_up=False
        )
        dtype = str(compute_dtype(precision, device)).removeprefix("torch.")
        title = f"a CARL step on FFA-Net, {crop} px, {dtype}, loss within {gap:.2%}"
        yield versus(title, ours, "plain loop", theirs)


def _random_vgg() -> dict[str, Tensor]:
    """Time does not depend on the values, so nothing is downloaded."""
    torch.manual_seed(0)
    weights = {}
    for index, inputs, outputs in zip(
        VGG_CONVOLUTIONS["VGG-19"], (3, *VGG_WIDTHS), VGG_WIDTHS, strict=False
    ):
        weights[f"features.{index}.weight"] = torch.nn.init.kaiming_normal_(
            torch.empty(outputs, inputs, 3, 3)
        )
        weights[f"features.{index}.bias"] = torch.zeros(outputs)
    return weights


def _plain_step(
    recipe: Recipe, vgg: dict[str, Tensor], pixels: dict[str, Tensor], device: torch.device
) -> Callable[[], float]:
    torch.manual_seed(recipe.train.seed)
    student = create_network(recipe.network).to(device)
    teacher, extractor = copy.deepcopy(student), create_extractor(vgg).to(device)
    optimiser = torch.optim.Adam(student.parameters(), recipe.optimiser.lr)
    contrast, decay = recipe.losses.contrast, recipe.train.ema_decay

    def step() -> float:
        batch = {
            name: one.to(device).permute(0, 3, 1, 2).contiguous() / 255
            for name, one in pixels.items()
        }
        output = student(batch["hazy"])
        with torch.no_grad():
            target = teacher(batch["other0"])
            fixed = [extractor(batch[name]) for name in ("clear", *NEGATIVES)]
        loss = (output - batch["clear"]).abs().mean() + (output - target).abs().mean()
        for weight, anchor, *others in zip(LAYER_WEIGHTS, extractor(output), *fixed, strict=True):
            distances = torch.stack([(anchor - other).abs().mean((1, 2, 3)) for other in others], 1)
            shares = (-distances / contrast.temperature).log_softmax(1)
            loss = loss - contrast.weight * weight * shares[:, 0].mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        for own, students in zip(teacher.parameters(), student.parameters(), strict=True):
            own.data.mul_(decay).add_(students.data, alpha=1 - decay)
        return loss.item()

    return step
