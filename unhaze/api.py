"""The Python interface. The command line calls the same functions."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from components.catalogue import DEFAULT_MODEL, find_model
from components.errors import UnhazeError
from components.inference import batch
from components.inference.dehazer import Dehazer
from components.inference.model import Device

__all__ = ["UnhazeError", "evaluate", "load", "predict"]

Location = str | PathLike[str]


def load(model: Location = DEFAULT_MODEL, device: Device = "cpu") -> Dehazer:
    """A function from a hazy picture to a clear one, both uint8 RGB, height x width x 3."""
    return find_model(str(model)).load(device)


def predict(
    inputs: Location | Iterable[Location],
    output: Location,
    model: Location = DEFAULT_MODEL,
    *,
    infrared: Location | None = None,
    device: Device = "cpu",
) -> batch.BatchResult:
    """Dehaze files or folders. A file that fails is listed in the result; the rest go on."""
    paths = [Path(inputs)] if isinstance(inputs, str | PathLike) else [*map(Path, inputs)]
    jobs = batch.plan(paths, Path(output), Path(infrared) if infrared else None)
    return batch.dehaze_files(jobs, load(model, device))


def evaluate(
    model: Location, data: Location, device: Device = "cpu", layout: str | None = None
) -> dict[str, Any]:
    """Score a model on a data set's test split, or on a folder."""
    from components.evaluation import scoring
    from components.evaluation.cases import cases_of

    found = find_model(str(model))
    with cases_of(str(data), layout) as cases:
        summary = scoring.evaluate(found, cases, device=device).summary()
    facts = found.describe()
    return {key: facts[key] for key in ("name", "version", "parameters")} | summary
