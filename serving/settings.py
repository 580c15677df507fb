"""How endpoints scale, and what they refuse."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, model_validator

from components.images import MAX_PIXELS
from components.settings import Settings, read_mapping, validated
from components.workspace import Workspace

FILE = "serving.yaml"


class ServingSettings(Settings):
    min_replicas: int = Field(1, ge=0)
    # By default, one for each CPU of the cluster, or as many as its GPUs hold.
    max_replicas: int | None = Field(None, ge=1)
    gpus_per_replica: float = Field(0, ge=0, le=1)
    upscale_seconds: float = Field(3, ge=0)
    downscale_seconds: float = Field(120, ge=0)
    max_megabytes: float = Field(50, gt=0)
    max_megapixels: float = Field(50, gt=0, le=MAX_PIXELS / 1e6)
    max_queued: int = Field(32, ge=1)
    timeout_seconds: float = Field(120, gt=0)

    @model_validator(mode="after")
    def _replicas_in_order(self) -> Self:
        if self.max_replicas and self.min_replicas > self.max_replicas:
            raise ValueError("min_replicas is more than max_replicas")
        return self


def serving_settings(
    workspace: Workspace | None, overrides: Mapping[str, Any] | None = None
) -> ServingSettings:
    path = workspace and workspace.root / FILE
    values = read_mapping(path) if path and path.exists() else {}
    return validated(ServingSettings, {**values, **(overrides or {})}, "Serving settings")
