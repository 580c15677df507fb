"""Getting the data of a past run or version, on any machine, from the remote alone."""

from pathlib import Path

from components.errors import UsageError
from components.versions import remote
from components.versions.history import History
from components.workspace import Workspace
from components.workspace.create import create_workspace


def restore(reference: str, url: str | None) -> str:
    """With a `url`, the current folder is made a workspace unless it is in one."""
    if url:
        existing = Workspace.around()
        root = existing.root if existing else Path()
        workspace = create_workspace(root, remote.ensure_remote(url, create=False))
    else:
        workspace = Workspace.find()
    history = History(workspace)
    if not history.find(reference):
        remote.fetch_history(workspace)
    if not history.find(reference):
        raise UsageError(
            f"Neither this workspace nor its remote knows a run or version '{reference}'. "
            "Run `unhaze data push` where it was made."
        )
    return history.checkout(reference)
