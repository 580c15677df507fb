"""Checks of everything that Unhaze depends on. Each gives a detail, or raises with the cause."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from components.errors import UnhazeError
from components.parallel import cores
from components.stack.control import health
from components.stack.processes import is_listening
from components.stack.record import StackRecord
from components.versions import remote
from components.versions.git import Repository
from components.workspace import Workspace
from components.workspace.params import read_params

MIN_FREE_GB = 2
SERVERS = ("MLFLOW_TRACKING_URI", "PREFECT_API_URL", "RAY_ADDRESS", "AWS_ENDPOINT_URL")


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str


def examine() -> list[Finding]:
    checks: dict[str, Callable[[], str]] = {
        "git": partial(Repository(Path()).run, "--version"),
        "machine": _machine,
        "pytorch": _pytorch,
    }
    checks |= {name: partial(_server, os.environ[name]) for name in SERVERS if os.environ.get(name)}
    if workspace := Workspace.around():
        own = {"data": _data, "remote": _remote, "models": _models, "stack": _stack}
        checks |= {name: partial(check, workspace) for name, check in own.items()}
    return [_attempt(name, check) for name, check in checks.items()]


def _attempt(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, True, check())
    except (UnhazeError, OSError, ImportError) as error:
        return Finding(name, False, str(error))


def _machine() -> str:
    memory, disk = psutil.virtual_memory().available / 1e9, shutil.disk_usage(".").free / 1e9
    detail = f"{cores()} cores; {memory:.1f} GB of memory and {disk:.1f} GB of disk are free"
    if min(memory, disk) < MIN_FREE_GB:
        raise UnhazeError(f"{detail}. Training needs {MIN_FREE_GB} GB of each.")
    return detail


def _pytorch() -> str:
    import torch

    gpus = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    return f"{torch.__version__}; {', '.join(gpus) or 'no GPU, so use the -cpu recipes'}"


def _server(address: str) -> str:
    from components.tracking.store import redacted

    if not is_listening(address):
        raise UnhazeError(f"Nothing answers at {redacted(address)}.")
    return redacted(address)


def _data(workspace: Workspace) -> str:
    sets = read_params(workspace).datasets
    if gone := [name for name, one in sets.items() if not (workspace.root / one.source).exists()]:
        raise UnhazeError(
            f"The source folder of {', '.join(gone)} is missing: no new file comes in."
        )
    return ", ".join(sets) or "no data set yet"


def _remote(workspace: Workspace) -> str:
    url = remote.ensure_remote(remote.settings_of(workspace)["url"], create=False)
    return url + ("; inside the workspace, so no backup" if remote.is_own_folder(workspace) else "")


def _models(workspace: Workspace) -> str:
    from components.tracking.registry import Registry

    registry = Registry(workspace)
    champions = registry.champions()
    for version in champions:
        registry.load(version).load()
    return ", ".join(map(str, champions)) or "no champion yet"


def _stack(workspace: Workspace) -> str:
    record = StackRecord.read(workspace)
    if not record.supervisor():
        return "not running"
    if silent := [name for name, state in health(record).items() if not state["up"]]:
        raise UnhazeError(f"No answer from {', '.join(silent)}; see {workspace.state('logs')}.")
    return "running"
