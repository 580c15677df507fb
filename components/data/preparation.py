"""Running the pipeline, and saving what it made as a version."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from components.data.contact_sheet import write_contact_sheet
from components.data.stages.outputs import read_manifest
from components.errors import UnhazeError, UsageError
from components.progress import say
from components.registration import TRUSTED
from components.versions import dvc
from components.versions.history import History
from components.versions.snapshot import STAGES, Snapshot
from components.workspace import Workspace
from components.workspace.params import Params, read_params


@dataclass(frozen=True)
class Prepared:
    name: str
    scenes: dict[str, int]
    unreadable: dict[str, str]
    unregistered: list[str]
    # Kept under the set's one matrix, which their own edges don't confirm.
    unconfirmed: list[str]
    contact_sheet: Path

    def summary(self) -> str:
        counts = ", ".join(f"{count} {split}" for split, count in self.scenes.items())
        return f"{self.name}: {counts} scenes"

    def problems(self) -> list[str]:
        lines = [f"{self.name}: left out {file}: {why}" for file, why in self.unreadable.items()]
        if self.unconfirmed:
            lines.append(
                f"{self.name}: kept {len(self.unconfirmed)} pair(s) that don't confirm the set's "
                f"registration; see their overlays: {', '.join(self.unconfirmed[:5])}"
            )
        return lines + [
            f"{self.name}: left out {scene}: its thermal frame can't be registered with confidence"
            for scene in self.unregistered
        ]


def prepare(workspace: Workspace) -> list[Prepared]:
    """Bring every data set up to date. A version is the state of them all."""
    with workspace.lock("data preparation"):
        params, history = read_params(workspace), History(workspace)
        if not params.datasets:
            raise UsageError("There is no data set yet. Add one: `unhaze data add NAME PATH`.")
        for name in params.datasets:
            params.haze_of(name)
        workspace.adopt_revisions()
        dvc.reproduce(workspace, "--single-item", *_stages_to_run(workspace, params, history))
        results = [describe(workspace, name) for name in params.datasets]
        history.save("Prepare " + "; ".join(result.summary() for result in results))
        for result in results:
            write_contact_sheet(_saved(history, result.name), result.contact_sheet)
        return results


def current_snapshot(workspace: Workspace, name: str, *, refresh: bool) -> Snapshot:
    """The saved state of a data set; prepared first if `refresh`, or if settings have changed."""
    with workspace.lock("data preparation"):
        read_params(workspace).dataset(name)
        history = History(workspace)
        if not refresh and history.is_pinned and history.has_new_settings:
            raise UsageError(
                "params.yaml has changed since `data checkout`. Undo that to use the checked-out "
                "version, or return to the sources with `unhaze data prepare`."
            )
        if refresh or history.has_new_settings or history.snapshot(name) is None:
            result = next(result for result in prepare(workspace) if result.name == name)
            say("\n".join([*result.problems(), f"Data {result.summary()}"]))
        return _saved(history, name)


def describe(workspace: Workspace, name: str) -> Prepared:
    fits = read_manifest(workspace, name, "register")["scenes"]
    refused = {scene for scene, fit in fits.items() if fit["matrix"] is None}
    splits = read_manifest(workspace, name, "split")["scenes"]
    counts = Counter(split for scene, split in splits.items() if scene not in refused)
    return Prepared(
        name,
        {split: counts[split] for split in ("train", "val", "test")},
        read_manifest(workspace, name, "index")["unreadable"],
        sorted(refused),
        [name for name, fit in fits.items() if fit["matrix"] and fit["confidence"] < TRUSTED],
        workspace.prepared(name) / "contact-sheet.jpg",
    )


def saved_scene_counts(workspace: Workspace, name: str) -> dict[str, int]:
    """Empty for a set that has not been prepared."""
    try:
        return describe(workspace, name).scenes
    except FileNotFoundError:
        return {}


def _saved(history: History, name: str) -> Snapshot:
    if snapshot := history.snapshot(name):
        return snapshot
    raise UnhazeError(
        f"dvc.lock lacks a stage of '{name}'; compare dvc.yaml with a new workspace's."
    )


def _stages_to_run(workspace: Workspace, params: Params, history: History) -> list[str]:
    stages = []
    for name, dataset in params.datasets.items():
        source, first = workspace.root / dataset.source, 0
        if source.exists():
            if _has_linked_folders(source):
                # DVC does not look behind a link, so it can't tell when to run this stage.
                dvc.reproduce(workspace, "--single-item", "--force", f"index@{name}")
        elif history.snapshot(name):
            say(f"{name}: {source} is not here, so the files of the saved version are kept.")
            first = 1
        elif source.name in params.fetch:
            stages.append(f"fetch@{source.name}")
        else:
            raise UnhazeError(
                f"The folder of '{name}', {source}, does not exist. Point to it with "
                f"`unhaze data add`, or drop it with `unhaze data remove {name}`."
            )
        stages += [f"{stage}@{name}" for stage in STAGES[first:]]
    return stages


def _has_linked_folders(source: Path) -> bool:
    return any(
        Path(at, name).is_symlink() for at, folders, _ in os.walk(source) for name in folders
    )
