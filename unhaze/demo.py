"""The whole chain on a few sample photos, with no network."""

import shlex
from dataclasses import dataclass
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
from components.workspace import Workspace
from components.workspace.create import create_workspace
from flows.launch import prefect_session
from serving.client import Client
from serving.endpoint import open_endpoint
from serving.settings import serving_settings


@dataclass(frozen=True)
class Act:
    model: str
    recipe: str
    data: str
    steps: int
    picture: str
    subject: str


ACTS = (
    Act("demo", "swift-cpu", "samples", 600, "before-after.jpg", "photos with synthetic haze"),
    Act(
        "demo-fusion",
        "ipr-cpu",
        "generated-thermal",
        200,
        "before-after-generated-thermal.jpg",
        "pairs with generated, not real, thermal frames",
    ),
)


def run_demo(folder: Path) -> dict[str, Any]:
    workspace = create_workspace(folder)
    for act in ACTS:
        fetch_and_add(workspace, act.data)
    with ray_session(), prefect_session(workspace):
        photos, fusion = (_perform(workspace, act) for act in ACTS)
    return {"workspace": workspace.root, **photos, "fusion": fusion}


def _perform(workspace: Workspace, act: Act) -> dict[str, Any]:
    from components.tracking.registry import Registry
    from flows.retrain import retrain

    say(f"\nRetraining {act.recipe} on {act.subject}")
    overrides = {"train.steps": act.steps, "resources.workers": min(2, cores())}
    outcome = retrain(str(workspace.root), act.recipe, act.data, act.model, overrides)
    say(outcome.summary())
    if outcome.champion is None:
        raise UnhazeError("The demo's model did not pass the gate.")
    say("Calling the endpoint with pictures that the model has never seen")
    cases = load_dataset(current_snapshot(workspace, act.data, refresh=False)).test
    picture = workspace.root / act.picture
    with open_endpoint(serving_settings(workspace)) as endpoint, Client(endpoint.url) as client:
        endpoint.serve({act.model: Registry(workspace).load(outcome.champion)})
        scores = _try_out(client, act.model, cases, picture)
    facts = {"model": str(outcome.champion), "trained": outcome.trained, "picture": picture}
    return facts | {"subject": act.subject} | scores


def _try_out(client: Client, name: str, cases: list[Case], picture: Path) -> dict[str, float]:
    rows, before, after = [], [], []
    for case in cases:
        given = case.load()
        infrared = case.thermal.path.read_bytes() if case.thermal else None
        result = read(client.dehaze(name, case.hazy.read_bytes(), infrared).content).pixels
        rows.append(comparison(case.name, given, result))
        before.append(psnr(given.hazy, given.clear))
        after.append(psnr(result, given.clear))
    write(Picture(sheet(rows, CELL_SIDE)), picture)
    return {"count": len(cases), "input_psnr": fmean(before), "psnr": fmean(after)}


def next_steps(result: dict[str, Any]) -> str:
    lines = [
        f"{one['model']}, on {one['count']} unseen {one['subject']}: {one['input_psnr']:.1f} to "
        f"{one['psnr']:.1f} dB ({one['psnr'] - one['input_psnr']:+.1f}). See {one['picture']}"
        for one in (result, result["fusion"])
    ]
    lines += [
        f"\nTry next, after `cd {shlex.quote(str(result['workspace']))}`:",
        "  unhaze predict PHOTO.jpg -o clear.jpg --model demo@champion",
        "  unhaze serve demo@champion",
        "  unhaze runs list",
        "  unhaze data add photos FOLDER && unhaze retrain swift-cpu --data photos --workers 2",
    ]
    return "\n".join(lines)
