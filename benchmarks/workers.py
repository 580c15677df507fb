"""Training on two workers of one core each, against one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks.measuring import command, json_of
from benchmarks.rows import Row, versus
from components.recipes import load_recipe
from components.tracking.store import open_store
from components.workspace import Workspace

STEPS = {"swift-cpu": 200, "carl-cpu": 20}


def run(folder: Path) -> Iterator[Row]:
    command(folder, "init")
    command(folder, "data", "fetch", "samples")
    for recipe in STEPS:
        batch = load_recipe(recipe).train.batch
        # Or else the lone worker would draw its samples on the second core.
        with _on_one_core():
            one, _ = _train(folder, recipe, batch, workers=1)
        for title, total in {"sharing its batch": batch, "each with its batch": 2 * batch}.items():
            two, waited = _train(folder, recipe, total, workers=2)
            work = f"a sample of `{recipe}` on two workers {title}, {waited:.1%} waiting for data"
            yield versus(work, 1 / two, "one worker", 1 / one)


@contextmanager
def _on_one_core() -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _train(folder: Path, recipe: str, batch: int, workers: int) -> tuple[float, float]:
    """Images a second, and the share of the time spent waiting for them."""
    options = [
        f"--workers={workers}",
        f"--set=train.steps={STEPS[recipe]}",
        f"--set=train.batch={batch}",
        "--set=resources.cpus_per_worker=1",
        "--set=validation.times=1",
    ]
    run_id = json_of(folder, "train", recipe, "--data=samples", *options)["run_id"]
    client = open_store(Workspace.find(folder)).client
    speed, waited = (
        median(point.value for point in client.get_metric_history(run_id, f"speed/{name}"))
        for name in ("images_per_second", "data_wait_share")
    )
    return speed, waited
