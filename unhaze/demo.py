"""The whole chain on a few sample photos, with no network."""

import shlex
from pathlib import Path
from statistics import fmean
from typing import Any

from components.data.dataset import Case
from components.data.fetch import fetch_and_add
from components.data.loading import load_dataset
from components.data.preparation import current_snapshot
from components.errors import UnhazeError
from components.evaluation.pictures import CELL_SIDE, comparison
from components.images import Picture, read, write
from components.images.sheets import sheet
from components.metrics import psnr
from components.parallel import cores
from components.progress import say
from components.stack.ray_cluster import ray_session
from components.workspace.create import create_workspace
from flows.launch import prefect_session
from serving.client import Client
from serving.endpoint import open_endpoint
from serving.settings import serving_settings

NAME, DATA = "demo", "samples"
STEPS = 500


def run_demo(folder: Path) -> dict[str, Any]:
    workspace = create_workspace(folder)
    with ray_session():
        with prefect_session(workspace):
            from flows.retrain import retrain

            fetch_and_add(workspace, DATA)
            overrides = {"train.steps": STEPS, "resources.workers": min(2, cores())}
            outcome = retrain(str(workspace.root), "swift-cpu", DATA, NAME, overrides)
        say(outcome.summary())
        if outcome.champion is None:
            raise UnhazeError("The demo's model did not pass the gate.")
        from components.tracking.registry import Registry

        say("Calling the endpoint with photos that the model has never seen")
        cases = load_dataset(current_snapshot(workspace, DATA, refresh=False)).test
        picture = workspace.root / "before-after.jpg"
        with open_endpoint(serving_settings(workspace)) as endpoint, Client(endpoint.url) as client:
            endpoint.serve({NAME: Registry(workspace).load(outcome.champion)})
            scores = _try_out(client, NAME, cases, picture)
    facts = {"workspace": workspace.root, "model": str(outcome.champion), "picture": picture}
    return facts | {"trained": outcome.trained} | scores


def _try_out(client: Client, name: str, cases: list[Case], picture: Path) -> dict[str, float]:
    rows, before, after = [], [], []
    for case in cases:
        given = case.load()
        infrared = case.thermal and case.thermal.path.read_bytes()
        result = read(client.dehaze(name, case.hazy.read_bytes(), infrared).content).pixels
        rows.append(comparison(case.name, given, result))
        before.append(psnr(given.hazy, given.clear))
        after.append(psnr(result, given.clear))
    write(Picture(sheet(rows, CELL_SIDE)), picture)
    return {"count": len(cases), "input_psnr": fmean(before), "psnr": fmean(after)}


def next_steps(result: dict[str, Any]) -> str:
    before, after = result["input_psnr"], result["psnr"]
    return f"""\
The endpoint took {result["count"]} unseen pictures with synthetic haze from {before:.1f} to \
{after:.1f} dB ({after - before:+.1f} dB).
Before and after: {result["picture"]}

Try next, after `cd {shlex.quote(str(result["workspace"]))}`:
  unhaze predict PHOTO.jpg -o clear.jpg --model {NAME}@champion
  unhaze serve {NAME}@champion
  unhaze runs list
  unhaze data add photos FOLDER && unhaze retrain swift-cpu --data photos --workers 2"""
