"""The Python interface. The command line calls the same functions."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from components.catalogue import DEFAULT_MODEL, find_model
from components.errors import UnhazeError
from components.inference import batch
from components.inference.dehazer import Dehazer
from components.inference.jobs import plan
from components.inference.model import Device

__all__ = ["DEFAULT_MODEL", "UnhazeError", "evaluate", "load", "predict"]

Location = str | PathLike[str]


def load(model: Location = DEFAULT_MODEL, device: Device = "cpu", strength: float = 1) -> Dehazer:
    """A function from a hazy picture to a clear one, both uint8 RGB, height x width x 3."""
    return find_model(str(model)).load(device).at(strength)


def predict(
    inputs: Location | Iterable[Location],
    output: Location,
    model: Location = DEFAULT_MODEL,
    *,
    infrared: Location | None = None,
    device: Device = "cpu",
    strength: float = 1,
) -> batch.BatchResult:
    """Dehaze pictures, clips or folders. A file that fails is listed; the rest go on."""
    paths = [Path(inputs)] if isinstance(inputs, str | PathLike) else [*map(Path, inputs)]
    jobs = plan(paths, Path(output), Path(infrared) if infrared else None)
    return batch.dehaze_files(jobs, load(model, device, strength))


def evaluate(
    model: Location,
    data: Location,
    *,
    report: Location | None = None,
    fid: bool = False,
    layout: str | None = None,
    device: Device = "cpu",
) -> dict[str, Any]:
    """Score a model on a data set's test split, or on a folder. `report` is a folder for a page."""
    from components.evaluation.assessment import assess

    return assess(
        find_model(str(model)), str(data), Path(report) if report else None, fid, layout, device
    )
