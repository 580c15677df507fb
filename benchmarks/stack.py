"""The running stack: its start, its endpoint, a flow with nothing to do, and the MLflow model."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import mlflow
import psutil

import unhaze
from benchmarks.inputs import FULL_HD, hazy_photo, write_jpegs
from benchmarks.measuring import command, json_of, tree_megabytes
from benchmarks.rows import Row, seconds_of, span, versus
from components.catalogue import STARTER
from components.parallel import cores
from components.tracking.store import open_store
from components.workspace import Workspace

FRAMES, SCALING_SECONDS = 400, 20
RETRAIN = "retrain", "swift-cpu", "--data=samples", "--set=train.steps=20"


def run(folder: Path) -> Iterator[Row]:
    frames = write_jpegs(folder / "in", FRAMES)
    locally = command(folder, "predict", "in", "-o", "out").seconds / FRAMES
    command(folder, "init")
    command(folder, "data", "fetch", "samples")
    command(folder, "models", "import", STARTER, "--name=camera")
    command(folder, "models", "promote", "camera/1", "--force")
    try:
        start = command(folder, "up").seconds
        status = json_of(folder, "status")
        # The schedules' runner is still loading.
        time.sleep(5)
        megabytes = tree_megabytes(psutil.Process(status["pid"]))
        yield "`up` with one champion", f"{span(start)}, {megabytes:,.0f} MB"
        url = status["services"]["endpoint"]["address"]
        yield from _requests(f"{url}/v1/models/camera/dehaze", frames, locally)
        remotely = command(folder, "predict", "in", "-o", "out", "--endpoint", url).seconds / FRAMES
        yield versus("the same, `predict --endpoint`", remotely, "command line", locally)
        command(folder, *RETRAIN)
        yield (
            "`retrain` with nothing changed",
            span(seconds_of(lambda: command(folder, *RETRAIN), 3, warm_up=False)),
        )
    finally:
        command(folder, "down")
    yield _mlflow_model(folder)


def _requests(route: str, frames: list[Path], locally: float) -> Iterator[Row]:
    with (
        httpx.Client(trust_env=False, timeout=60) as client,
        ThreadPoolExecutor(3 * cores()) as pool,
    ):

        def post(path: Path) -> None:
            client.post(route, content=path.read_bytes()).raise_for_status()

        (small,) = write_jpegs(frames[0].parent.with_name("small"), 1, (480, 640))
        for title, path in {"640x480": small, "1080p": frames[0]}.items():
            yield f"one {title} JPEG over HTTP", span(seconds_of(lambda one=path: post(one), 21))
        end = time.monotonic() + SCALING_SECONDS
        while time.monotonic() < end:
            list(pool.map(post, frames[:100]))
        each = seconds_of(lambda: list(pool.map(post, frames)), 1, warm_up=False) / len(frames)
    yield versus("a 1080p JPEG over HTTP, steady load", each, "command line", locally)


def _mlflow_model(folder: Path) -> Row:
    mlflow.set_tracking_uri(open_store(Workspace.find(folder)).uri)
    model, dehaze = mlflow.pyfunc.load_model("models:/camera@champion"), unhaze.load()
    frame = hazy_photo(0, FULL_HD)
    ours, direct = (
        seconds_of(one, 21) for one in (lambda: model.predict(frame[None]), lambda: dehaze(frame))
    )
    return versus("a 1080p array, the MLflow model", ours, "`unhaze.load`", direct)
