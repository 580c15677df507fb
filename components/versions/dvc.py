"""The adapter to DVC."""

import os
import subprocess
from collections import deque
from pathlib import Path
from typing import Any

from components.errors import UnhazeError
from components.stack.processes import tethered
from components.workspace import Workspace

REMOTE = "storage"


def run(workspace: Workspace, *arguments: str) -> str:
    """Run a DVC command and return its output, or raise with its error."""
    with tethered("dvc", *arguments, cwd=workspace.root, output=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read().decode(errors="replace")
        if process.wait():
            reason = output.partition("ERROR: ")[2] or output
            lines = deque(filter(None, reason.splitlines()), maxlen=6)
            raise UnhazeError(f"dvc {arguments[0]} failed: {' '.join(lines)}")
    return output


def reproduce(workspace: Workspace, *arguments: str) -> None:
    """`dvc repro`. The user sees the stages' progress and errors, but not DVC's advice."""
    command = ("dvc", "repro", *arguments)
    with tethered(*command, cwd=workspace.root, output=subprocess.DEVNULL, errors=None) as process:
        if process.wait():
            raise UnhazeError("Data preparation failed, so no version was made.")


def create(workspace: Workspace) -> None:
    run(workspace, "init", "--quiet")
    with _config(workspace).edit() as config:
        config["core"] |= {"analytics": False, "check_update": False}


def set_remote(workspace: Workspace, url: str) -> None:
    # DVC keeps a relative path relative, so a remote inside the workspace moves with it.
    url = os.path.relpath(url) if Path(url).is_relative_to(workspace.root) else url
    with _config(workspace).edit() as config:
        config["core"]["remote"] = REMOTE
        config["remote"][REMOTE] = {"url": url}


def remote_settings(workspace: Workspace) -> dict[str, Any] | None:
    config = _config(workspace)
    name = config["core"].get("remote")
    return dict(config["remote"][name]) if name else None


def cache_folder(workspace: Workspace) -> Path:
    return Path(_config(workspace)["cache"].get("dir") or workspace.root / ".dvc" / "cache")


def _config(workspace: Workspace) -> Any:
    from dvc.config import Config

    return Config(str(workspace.root / ".dvc"))
