"""A sweep: variants of one recipe, each trained with several seeds."""

from pathlib import Path
from typing import Any

from pydantic import Field

from components.recipes import BUILT_IN, find_file
from components.settings import Settings, read_mapping, validated
from components.workspace.params import Name

BUILT_IN_SWEEPS = BUILT_IN / "sweeps"


class Sweep(Settings):
    recipe: str
    seeds: int = Field(1, ge=1)
    # Dotted keys, as for --set: first those of all variants, then each one's own.
    set: dict[str, Any] = Field(default_factory=dict)
    variants: dict[Name, dict[str, Any]] = Field(min_length=1)


def load_sweep(reference: str) -> Sweep:
    path = find_file(reference, BUILT_IN_SWEEPS, "sweep")
    sweep = validated(Sweep, read_mapping(path), f"Sweep {reference}")
    recipe: Path = find_file(sweep.recipe, BUILT_IN, "recipe", beside=path.parent)
    return sweep.model_copy(update={"recipe": str(recipe)})
