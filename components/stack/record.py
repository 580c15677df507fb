"""The file through which commands find the stack that `unhaze up` started."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from components.files import replacing
from components.workspace import Workspace


@dataclass(frozen=True)
class StackRecord:
    pid: int = 0
    # With the id, this tells the supervisor from a later process that was given the same one.
    started: float = 0
    addresses: dict[str, str] = field(default_factory=dict)
    # What points a command at these services. It holds their tokens.
    environment: dict[str, str] = field(default_factory=dict)
    ready: bool = False

    @classmethod
    def read(cls, workspace: Workspace) -> "StackRecord":
        path = _path(workspace)
        values = json.loads(path.read_bytes()) if path.exists() else {}
        # A copy of a workspace has the record of the original's stack.
        return cls(**values) if values.pop("root", None) == str(workspace.root) else cls()

    def write(self, workspace: Workspace) -> None:
        with replacing(_path(workspace)) as partial:
            partial.touch(mode=0o600)
            partial.write_text(json.dumps(asdict(self) | {"root": str(workspace.root)}))

    def supervisor(self) -> psutil.Process | None:
        try:
            process = psutil.Process(self.pid)
            same = abs(process.create_time() - self.started) < 2
            return process if same and process.status() != psutil.STATUS_ZOMBIE else None
        except psutil.NoSuchProcess:
            return None


def running_environment(workspace: Workspace) -> dict[str, str]:
    record = StackRecord.read(workspace)
    return record.environment if record.ready and record.supervisor() else {}


def join_stack(workspace: Workspace) -> None:
    """Use the workspace's running services, except where the user has named others."""
    for name, value in running_environment(workspace).items():
        os.environ[name] = os.environ.get(name) or value


def _path(workspace: Workspace) -> Path:
    return workspace.state() / "stack.json"
