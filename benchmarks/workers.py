"""Training on two workers of one core each, against one."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measuring import command, json_of
from benchmarks.rows import Row, versus
from components.tracking.store import open_store
from components.workspace import Workspace

STEPS = {"swift-cpu": 200, "carl-cpu": 20}


def run(folder: Path) -> Iterator[Row]:
    command(folder, "init")
    command(folder, "data", "fetch", "samples")
    for recipe, steps in STEPS.items():
        (one, _), (two, waited) = (_train(folder, recipe, steps, workers) for workers in (1, 2))
        title = f"a sample of `{recipe}` on two workers, {waited:.1%} waiting for data"
        yield versus(title, 1 / two, "one worker", 1 / one)


def _train(folder: Path, recipe: str, steps: int, workers: int) -> tuple[float, float]:
    """Images a second, and the share of the time spent waiting for them."""
    settings = f"train.steps={steps}", "resources.cpus_per_worker=1", "validation.times=1"
    options = [f"--set={setting}" for setting in settings]
    run_id = json_of(folder, "train", recipe, "--data=samples", f"--workers={workers}", *options)[
        "run_id"
    ]
    client = open_store(Workspace.find(folder)).client
    speed, waited = (
        median(point.value for point in client.get_metric_history(run_id, f"speed/{name}"))
        for name in ("images_per_second", "data_wait_share")
    )
    return speed, waited
