"""Starting, checking and ending the stack's supervisor, which outlives the command."""

import subprocess
import sys
import time
from typing import Any

import psutil

from components.errors import UnhazeError
from components.stack.processes import START_SECONDS, child_environment, is_listening, responds
from components.stack.record import StackRecord
from components.stack.tether import end_tree
from components.workspace import Workspace

HEALTH_PATHS = {"mlflow": "/health", "prefect": "/api/health", "endpoint": "/health/live"}
STOP_SECONDS = 30


def bring_up(workspace: Workspace, module: str, *arguments: str) -> StackRecord:
    """Run `module` as the supervisor, unless one is running, and wait until its stack is ready."""
    log = workspace.state("logs") / "stack.log"
    with workspace.lock("start or stop of the stack"):
        if not (supervisor := StackRecord.read(workspace).supervisor()):
            with log.open("wb") as output:
                supervisor = psutil.Popen(
                    [sys.executable, "-m", module, *arguments],
                    cwd=workspace.root,
                    env=child_environment(),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
        deadline = time.monotonic() + START_SECONDS
        while not ((record := StackRecord.read(workspace)).ready and record.pid == supervisor.pid):
            if supervisor.status() == psutil.STATUS_ZOMBIE or time.monotonic() > deadline:
                end_tree(supervisor)
                lines = log.read_text(errors="replace").strip().splitlines()
                raise UnhazeError(f"The stack did not start: {''.join(lines[-1:])} (see {log})")
            time.sleep(0.1)
        return record


def take_down(workspace: Workspace) -> bool:
    """Whether there was a stack. Only the supervisor's own descendants are ended."""
    with workspace.lock("start or stop of the stack"):
        if supervisor := StackRecord.read(workspace).supervisor():
            end_tree(supervisor, STOP_SECONDS)
        return supervisor is not None


def health(record: StackRecord) -> dict[str, dict[str, Any]]:
    def answers(name: str, address: str) -> bool:
        return (
            responds(address + HEALTH_PATHS[name])
            if name in HEALTH_PATHS
            else is_listening(address)
        )

    addresses = record.addresses.items()
    return {name: {"address": at, "up": answers(name, at)} for name, at in addresses}
