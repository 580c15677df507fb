"""What a training run is made from, and how an equal run is recognised."""

import json
from dataclasses import dataclass, replace

from components.catalogue import find_model
from components.code_version import code_version
from components.errors import UsageError
from components.files import fingerprint
from components.inference.model import Model
from components.recipes import Recipe
from components.versions.snapshot import Snapshot
from components.workspace import Workspace


@dataclass(frozen=True)
class Plan:
    name: str
    recipe: Recipe
    snapshot: Snapshot
    # The models that the recipe names, fixed now: an alias can move during a run.
    initial: Model | None
    previous: Model | None

    @classmethod
    def make(cls, workspace: Workspace, name: str, recipe: Recipe, snapshot: Snapshot) -> "Plan":
        references = recipe.train.init_from, recipe.losses.contrast.previous_model
        initial, previous = (find_model(ref, workspace) if ref else None for ref in references)
        if initial:
            if initial.bundle is None:
                raise UsageError(f"train.init_from: '{initial.name}' has no weights to start from.")
            network = initial.bundle.description.network
            if network.name != recipe.network.name:
                raise UsageError(
                    f"train.init_from: {references[0]} is a '{network.name}' network, but the "
                    f"recipe trains '{recipe.network.name}'."
                )
            recipe = recipe.model_copy(update={"network": network})
        return cls(name, recipe, snapshot, initial, previous)

    @property
    def recipe_tags(self) -> dict[str, str]:
        """Equal for runs that one can go on from. Resources don't change the result."""
        recipe = self.recipe.model_dump(
            exclude={"resources": True, "train": {"checkpoint_seconds"}, "samples": {"cache_mb"}}
        )
        return {
            "model": self.name,
            "data": self.snapshot.name,
            "recipe.digest": fingerprint(recipe),
        }

    @property
    def input_tags(self) -> dict[str, str]:
        """Equal for runs that give the same model."""
        models = [m.bundle and m.bundle.weights_sha256 for m in (self.initial, self.previous) if m]
        return self.recipe_tags | {
            "data.digest": self.snapshot.digest,
            "models.digest": fingerprint(models),
            "code.version": code_version(),
        }

    @property
    def data_tags(self) -> dict[str, str]:
        version = self.snapshot.version or "uncommitted"
        return {"data.version": version, "data.outputs": json.dumps(self.snapshot.outputs)}

    def on_data_of(self, tags: dict[str, str]) -> "Plan":
        """This plan on the data version that an earlier run used."""
        version = None if tags["data.version"] == "uncommitted" else tags["data.version"]
        outputs = json.loads(tags["data.outputs"])
        return replace(self, snapshot=replace(self.snapshot, version=version, outputs=outputs))
