"""A bundle is a trained model: safetensors weights, an ONNX graph and a JSON description."""

import hashlib
import json
import shutil
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from components.errors import UnhazeError, UsageError
from components.metrics.objectives import Objective
from components.models.configs import NetworkConfig
from components.settings import validated
from components.thermal import Calibration

FORMAT = 1
DESCRIPTION, WEIGHTS, GRAPH = "bundle.json", "weights.safetensors", "graph.onnx"


class Description(BaseModel):
    format: int = FORMAT
    name: str
    network: NetworkConfig
    inputs: list[str]
    parameters: int
    sha256: dict[str, str]
    objective: Objective = "clear"
    calibration: Calibration | None = None
    metrics: dict[str, float] = {}
    data: dict[str, str | None] = {}
    # A record, not validated: a bundle must outlive changes to the recipes' schema.
    recipe: dict[str, Any] = {}
    run_id: str | None = None
    code_version: str | None = None
    # Checksums of the clear pictures that it, or the model it started from, was trained on.
    trained_on: list[str] = []


@dataclass(frozen=True)
class Bundle:
    """Held in memory, so that it can travel to workers and replicas that share no disk."""

    files: dict[str, bytes]

    @cached_property
    def description(self) -> Description:
        return Description.model_validate_json(self.files[DESCRIPTION])

    @property
    def weights_sha256(self) -> str:
        return self.description.sha256[WEIGHTS]

    @classmethod
    def read(cls, folder: Path) -> "Bundle":
        try:
            text = (folder / DESCRIPTION).read_bytes()
            values = json.loads(text)
            if values["format"] > FORMAT:
                raise UnhazeError(f"The bundle {folder} is from a newer Unhaze; upgrade to use it.")
            files = {name: (folder / name).read_bytes() for name in (WEIGHTS, GRAPH)}
        except OSError as error:
            missing = Path(error.filename).name
            raise UsageError(f"{folder} is not a bundle: {missing}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError):
            raise UnhazeError(f"{folder / DESCRIPTION} is damaged.") from None
        checksums = validated(Description, values, folder / DESCRIPTION).sha256
        for name, content in files.items():
            if hashlib.sha256(content).hexdigest() != checksums.get(name):
                raise UnhazeError(f"{folder / name} is damaged: it does not match its checksum.")
        return cls(files | {DESCRIPTION: text})

    def write(self, folder: Path) -> None:
        """`folder` appears whole, in place of any that was there."""
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            partial = Path(scratch, "bundle")
            partial.mkdir()
            for name, content in self.files.items():
                (partial / name).write_bytes(content)
            shutil.rmtree(folder, ignore_errors=True)
            partial.rename(folder)
