"""One optimisation step, and all the state that must survive a restart."""

import math
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim import Optimizer

from components.inference.model import Model
from components.losses.contrast import ContrastLoss
from components.losses.extractor import create_extractor
from components.models.devices import compute_dtype, place
from components.models.factory import create_network
from components.recipes import Recipe
from components.recipes.schema import OptimiserSettings
from components.training.muon import Muon, suits_muon
from components.training.objective import Batch, Objective
from components.training.teacher import Teacher

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Pretrained:
    """Weights that a recipe names, read once by the driver so that workers need no files or hub."""

    initial: Weights | None = None
    extractor: Weights | None = None
    previous_model: Model | None = None


@dataclass
class Best:
    """The weights that have validated best so far."""

    score: float = -math.inf
    step: int = 0
    role: str = "student"
    weights: Weights = field(default_factory=dict)


def _optimisers(parameters: list[nn.Parameter], settings: OptimiserSettings) -> list[Optimizer]:
    matrices = [one for one in parameters if settings.name == "muon" and suits_muon(one)]
    taken = set(matrices)
    adamw = torch.optim.AdamW(
        [one for one in parameters if one not in taken],
        betas=settings.betas,
        weight_decay=settings.weight_decay,
        fused=True,
    )
    return [adamw, Muon(matrices, settings.weight_decay)] if matrices else [adamw]


class Trainer:
    def __init__(self, recipe: Recipe, pretrained: Pretrained, device: torch.device) -> None:
        self.recipe, self.device = recipe, device
        self.step = 0
        self.best = Best()
        torch.manual_seed(recipe.train.seed)
        self.student = create_network(recipe.network)
        if pretrained.initial:
            self.student.load_state_dict(pretrained.initial)
        place(self.student, device)
        self.teacher = Teacher(self.student, recipe.train.ema_decay)

        contrast = None
        if pretrained.extractor:
            settings = recipe.losses.contrast
            extractor = create_extractor(pretrained.extractor)
            contrast = place(ContrastLoss(extractor, settings.kind, settings.temperature), device)
        self._objective = Objective(recipe.losses, self.teacher.network, contrast, device)

        self._parameters = list(self.student.parameters())
        self._optimisers = _optimisers(self._parameters, recipe.optimiser)
        self._dtype = compute_dtype(recipe.resources.precision, device)
        self._scaler = torch.GradScaler(device.type, enabled=self._dtype == torch.float16)
        self._replicated: nn.Module = self.student
        if distributed.is_initialized() and distributed.get_world_size() > 1:
            self._replicated = DistributedDataParallel(
                self.student, broadcast_buffers=False, gradient_as_bucket_view=True
            )

    @property
    def learning_rate(self) -> float:
        """A linear warm-up, then a cosine to zero."""
        settings, steps = self.recipe.optimiser, self.recipe.train.steps
        warmup = min(1, (self.step + 1) / max(1, settings.warmup * steps))
        return settings.lr * warmup * (1 + math.cos(math.pi * self.step / steps)) / 2

    def train_on(self, pixels: Batch) -> dict[str, Tensor]:
        """Take one step on uint8 N x H x W x C pictures. Nothing here waits for the device."""
        # Permuting such pictures gives the channels-last layout with no copy.
        batch = {
            name: value.to(self.device, non_blocking=True).permute(0, 3, 1, 2) / 255
            for name, value in pixels.items()
        }
        with torch.autocast(self.device.type, self._dtype, enabled=self._dtype != torch.float32):
            terms = self._objective(self._replicated, batch, self.recipe.contrasts_at(self.step))
        self.student.zero_grad()
        self._scaler.scale(terms["loss"]).backward()  # type: ignore[no-untyped-call]
        if clip_norm := self.recipe.optimiser.clip_norm:
            for optimiser in self._optimisers:
                self._scaler.unscale_(optimiser)
            nn.utils.clip_grad_norm_(self._parameters, clip_norm, foreach=True)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self.learning_rate
            self._scaler.step(optimiser)
        self._scaler.update()
        self.teacher.update(self.step)
        self.step += 1
        return {name: value.detach() for name, value in terms.items()}

    def is_finite(self) -> bool:
        return bool(nn.utils.get_total_norm(self._parameters, foreach=True).isfinite())

    def state_dict(self) -> dict[str, Any]:
        """The step also fixes the schedule and the position in the data."""
        return {
            "step": self.step,
            "student": self.student.state_dict(),
            "teacher": self.teacher.network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
            "scaler": self._scaler.state_dict(),
            "best": vars(self.best),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.step, self.best = state["step"], Best(**state["best"])
        self.student.load_state_dict(state["student"])
        self.teacher.network.load_state_dict(state["teacher"])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        if state["scaler"]:
            self._scaler.load_state_dict(state["scaler"])
