"""Making a workspace."""

import shutil
from pathlib import Path

from components.errors import UsageError
from components.versions import dvc, remote
from components.versions.git import Repository
from components.workspace import MARKER, TEMPLATE, Workspace

SETUP_FILES = [".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"]


def create_workspace(folder: Path, remote_url: str | None = None) -> Workspace:
    """On a workspace that exists, this changes only its remote."""
    root = folder.resolve()
    workspace, repository = Workspace(root), Repository(root)
    if remote_url:
        remote_url = remote.ensure_remote(remote_url)
    if not (root / MARKER).is_file():
        _lay_out(workspace, repository)
        remote_url = remote_url or str(workspace.state("remote"))
    if remote_url:
        dvc.set_remote(workspace, remote_url)
    repository.commit("Set up the workspace", SETUP_FILES)
    return workspace


def _lay_out(workspace: Workspace, repository: Repository) -> None:
    root = workspace.root
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is a file; a workspace is a folder.")
    for name in ("dvc.yaml", "params.yaml", ".dvc"):
        if (root / name).exists():
            raise UsageError(f"{root} already has a {name} of its own; choose another folder.")
    root.mkdir(parents=True, exist_ok=True)
    if not (root / ".git").exists():
        repository.create()
    dvc.create(workspace)
    for name in ("gitignore", "dvcignore"):
        with (root / f".{name}").open("ab") as file:
            file.write(b"\n" * bool(file.tell()) + (TEMPLATE / name).read_bytes())
    for name in ("dvc.yaml", "params.yaml", MARKER):
        shutil.copyfile(TEMPLATE / name, root / name)
    repository.commit("Add the data pipeline", ["dvc.yaml", "params.yaml", MARKER])
