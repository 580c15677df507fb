"""The workspace's own Prefect server."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from components.files import fingerprint
from components.stack.processes import LOOPBACK, Server, free_port, responds, tethered
from components.workspace import Workspace


def configure_prefect(workspace: Workspace) -> None:
    """Call before importing Prefect, which would otherwise write into the user's home."""
    defaults = {
        "PREFECT_HOME": str(workspace.state("prefect")),
        "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
        # Unhaze words its own progress; Prefect's log still goes to its server.
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)


@contextmanager
def local_prefect(
    workspace: Workspace, port: int = 0, *, lasting: bool = False
) -> Iterator[Server]:
    """A server that lasts has the UI and runs schedules; one for a single flow needs neither."""
    home, port = workspace.state("prefect"), port or free_port()
    url = f"http://{LOOPBACK}:{port}/api"
    env = {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": url,
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_UI_ENABLED": str(lasting),
        "PREFECT_SERVER_SERVICES_SCHEDULER_ENABLED": str(lasting),
        # By default any web page that the user opens could call the API, which runs commands.
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"http://{LOOPBACK}:{port},http://localhost:{port}",
        "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    }
    arguments = ["server", "start", "--host", LOOPBACK, "--port", str(port)]
    log = workspace.state("logs") / "prefect.log"
    with (
        log.open("wb") as output,
        tethered("prefect", *arguments, cwd=home, env=env, output=output) as process,
    ):
        yield Server("Prefect", url, process, log, lambda: responds(f"{url}/health"))


def work_pool(workspace: Workspace) -> str:
    """One for each workspace, since several may share a Prefect server."""
    return f"unhaze-{fingerprint(socket.gethostname(), str(workspace.root))[:8]}"


@contextmanager
def local_runner(workspace: Workspace) -> Iterator[Server]:
    """Starts the workspace's scheduled runs, one at a time."""
    log, pool = workspace.state("logs") / "runner.log", work_pool(workspace)
    # Prefect's own concurrency limits stay taken for minutes after a crash; this one does not.
    arguments = ["worker", "start", "--pool", pool, "--type", "process", "--limit", "1"]
    arguments += ["--install-policy", "never"]
    env = {"PREFECT_WORKER_QUERY_SECONDS": "3", "PREFECT_WORKER_ENABLE_CANCELLATION": "true"}
    with (
        log.open("ab") as output,
        tethered(
            "prefect", *arguments, cwd=workspace.state("prefect"), env=env, output=output
        ) as process,
    ):
        yield Server("Prefect's runner", pool, process, log, lambda: True)
