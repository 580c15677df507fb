"""A recipe: everything about a training run except its data."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from components.metrics.objectives import Objective
from components.models.configs import NetworkConfig
from components.settings import Range, Settings, Share, added

Decay = Annotated[float, Field(ge=0, lt=1)]


class SampleSettings(Settings):
    crop: int = Field(240, ge=16)
    # The share of each side that a sample shows, resized to `crop`. Null cuts pixels as they are.
    view: Range | None = None
    max_side: int | None = Field(None, ge=16)
    rotate: bool = False
    jitter: Share = 0
    # The share of scenes that get black shadows and steep middle tones.
    punchy_share: Share = 0
    # The same for scenes under a bright sky, whose glare lifts a camera's blacks.
    punchy_sky_share: Share | None = added(None)
    # The share of scenes whose blacks are deepened, for a camera whose clear frames look veiled.
    deepened_share: Share = 0
    # The share of scenes that are put before a sky or a wall, at depths that are then known.
    staged_share: Share = 0
    # The share of samples taken in poor light: the haze is darkened with the scene.
    dim_share: Share = 0
    clear_share: Share = 0
    # The shares of samples whose thermal frame is blank, covers only a part, or is a little off.
    thermal_blank: Share = 0.1
    thermal_partial: Share = 0.15
    thermal_shifted: Share = 0.25
    cache_mb: int = Field(1024, ge=0)

    @model_validator(mode="after")
    def _view_is_a_share(self) -> Self:
        if self.view and not 0 < self.view[0] <= self.view[1] <= 1:
            raise ValueError("view is a range of shares, above 0 and at most 1")
        return self


class ContrastSettings(Settings):
    weight: float = Field(0, ge=0)
    kind: Literal["carl", "divided"] = "carl"
    extractor: str = "timm/vgg19.tv_in1k"
    temperature: float = Field(0.5, gt=0)
    other_densities: int = Field(3, ge=0)
    dcp: bool = True
    previous_model: str | None = None
    size: int | None = Field(None, ge=16)
    start: Share = 0


class LossSettings(Settings):
    objective: Objective = "clear"
    l1: float = Field(1, ge=0)
    psnr: float = Field(0, ge=0)
    gradient: float = Field(0, ge=0)
    consistency: float = Field(0, ge=0)
    contrast: ContrastSettings = ContrastSettings()

    @model_validator(mode="after")
    def _has_a_target(self) -> Self:
        if not (self.l1 or self.psnr):
            raise ValueError("l1 or psnr must be above 0: the other terms only regularise it")
        return self


class OptimiserSettings(Settings):
    name: Literal["adamw", "muon"] = "adamw"
    lr: float = Field(1e-4, gt=0)
    betas: tuple[Decay, Decay] = (0.9, 0.999)
    weight_decay: float = Field(0, ge=0)
    warmup: Share = 0
    clip_norm: float | None = Field(None, gt=0)


class TrainSettings(Settings):
    steps: int = Field(ge=1)
    batch: int = Field(ge=1)
    seed: int = Field(0, ge=0)
    ema_decay: Decay = 0.999
    init_from: str | None = None
    checkpoint_seconds: float = Field(300, gt=0)


class ValidationSettings(Settings):
    times: int = Field(10, ge=1)
    scenes: int = Field(100, ge=1)
    max_side: int | None = Field(None, ge=16)


class ResourceSettings(Settings):
    device: Literal["cpu", "gpu"] = "cpu"
    workers: int = Field(1, ge=1)
    cpus_per_worker: int | None = Field(None, ge=1)
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    max_failures: int = Field(3, ge=0)
    wait_seconds: float = Field(30, gt=0)
    storage: str | None = None


class Recipe(Settings):
    network: NetworkConfig
    samples: SampleSettings = SampleSettings()
    losses: LossSettings = LossSettings()
    optimiser: OptimiserSettings = OptimiserSettings()
    train: TrainSettings
    validation: ValidationSettings = ValidationSettings()
    resources: ResourceSettings = ResourceSettings()

    @model_validator(mode="after")
    def _batch_divides(self) -> Self:
        batch, workers = self.train.batch, self.resources.workers
        if batch % workers:
            raise ValueError(
                f"{workers} workers can't share a batch of {batch}; "
                f"set train.batch to a multiple of {workers}"
            )
        return self

    @model_validator(mode="after")
    def _fusion_has_thermal(self) -> Self:
        if self.losses.objective == "fusion" and "infrared" not in self.network.inputs:
            raise ValueError("the fusion objective needs a network that takes thermal, such as ipr")
        if self.losses.objective == "fusion" and self.losses.psnr:
            raise ValueError("losses.psnr is against the clear image, unlike the fusion objective")
        return self

    def with_seed(self, seed: int) -> Self:
        return self.model_copy(update={"train": self.train.model_copy(update={"seed": seed})})

    def contrasts_at(self, step: int) -> bool:
        contrast = self.losses.contrast
        return bool(contrast.weight) and step >= contrast.start * self.train.steps
