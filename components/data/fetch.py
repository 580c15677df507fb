"""Data sets that Unhaze can get by itself."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from components.data.layouts import Scan
from components.data.samples import copy_photos, generate_pairs
from components.data.sources import add_dataset
from components.errors import UnhazeError, UsageError
from components.progress import say
from components.versions.git import Repository
from components.workspace import Workspace
from components.workspace.params import editing_params


@dataclass(frozen=True)
class GitSource:
    """A commit's id is a checksum of all its files, so git verifies the download itself."""

    url: str
    commit: str
    credit: str


DOWNLOADS = {
    "roadscene": GitSource(
        "https://github.com/hanna-xu/RoadScene.git",
        "ab71420f8fc96396eeb97eecf3694909b3feb656",
        "RoadScene (Xu et al., 2020), from FLIR's ADAS set; for research only",
    )
}
GENERATED = {"samples": copy_photos, "generated-thermal": generate_pairs}


def fetch(workspace: Workspace, name: str, mirror: str | None = None) -> Path:
    """Put the set in the workspace's `downloads` folder, unless it is there already."""
    folder = workspace.root / "downloads" / name
    if name not in (known := [*DOWNLOADS, *GENERATED]):
        raise UsageError(f"Unhaze can't fetch '{name}'. It knows: {', '.join(known)}.")
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            partial = Path(scratch, name)
            partial.mkdir()
            if name in GENERATED:
                GENERATED[name](partial)
            else:
                _download(DOWNLOADS[name], mirror, partial)
            partial.rename(folder)
    return folder


def fetch_and_add(workspace: Workspace, name: str, mirror: str | None = None) -> Scan:
    found = add_dataset(workspace, name, fetch(workspace, name, mirror))
    # So that `dvc repro` can fetch the set again on another machine.
    with editing_params(workspace) as params:
        if name not in params["fetch"]:
            params["fetch"].append(name)
    return found


def _download(source: GitSource, mirror: str | None, folder: Path) -> None:
    url, repository = mirror or source.url, Repository(folder)
    say(f"Downloading {source.credit}")
    try:
        repository.run("init")
        repository.run(
            "-c", "fetch.fsckObjects=true", "fetch", "--depth=1", "--", url, source.commit
        )
        repository.run("-c", "core.autocrlf=false", "checkout", source.commit)
    except UnhazeError as error:
        reason = str(error).splitlines()[-1].rpartition("fatal: ")[2]
        raise UnhazeError(f"Can't get commit {source.commit[:12]} of {url}: {reason}") from error
    shutil.rmtree(folder / ".git")
