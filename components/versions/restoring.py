"""Getting the data of a past run or version, on any machine, from the remote alone."""

from pathlib import Path

from components.errors import UsageError
from components.versions import remote
from components.versions.history import History
from components.workspace import Workspace
from components.workspace.create import create_workspace
from components.workspace.params import read_params


def restore(reference: str, url: str | None) -> str:
    """With a `url`, the current folder is made a workspace unless it is in one."""
    workspace = _with_remote(url) if url else Workspace.find()
    history = History(workspace)
    if not history.find(reference):
        remote.fetch_history(workspace)
    if not history.find(reference):
        raise UsageError(
            f"Neither this workspace nor its remote knows a run or version '{reference}'. "
            "Run `unhaze data push` where it was made."
        )
    return history.checkout(reference)


def _with_remote(url: str) -> Workspace:
    url, existing = remote.ensure_remote(url, create=False), Workspace.around()
    if existing and remote.settings_of(existing)["url"] == url:
        return existing
    # The next training would push this workspace's own data there.
    if existing and read_params(existing).datasets:
        raise UsageError(
            f"{existing.root} has data and another remote. Restore in an empty folder."
        )
    return create_workspace(existing.root if existing else Path(), url)
