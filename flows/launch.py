"""Running a flow from this process, on the named Prefect server or else on a temporary one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from components.errors import UnhazeError
from components.progress import say
from components.stack.prefect_server import configure_prefect, local_prefect
from components.stack.processes import responds
from components.workspace import Workspace

API_VARIABLE = "PREFECT_API_URL"


@contextmanager
def prefect_session(workspace: Workspace) -> Iterator[None]:
    """Import flows inside this block: Prefect reads its settings as it is imported."""
    configure_prefect(workspace)
    if url := os.environ.get(API_VARIABLE):
        if not responds(f"{url.rstrip('/')}/health"):
            raise UnhazeError(f"Nothing answers at {API_VARIABLE}={url}.")
        yield
        return
    say("Starting Prefect")
    # Two servers can't share the workspace's database.
    with workspace.lock("flow"), local_prefect(workspace) as server:
        os.environ[API_VARIABLE] = server.address
        try:
            # This takes seconds, which the server needs too.
            import_module("flows.retrain")
            from prefect import settings

            with settings.temporary_settings({settings.PREFECT_API_URL: server.wait()}):
                yield
                _deliver_records()
        finally:
            del os.environ[API_VARIABLE]


def _deliver_records() -> None:
    """Prefect sends logs and task states from threads, which would find the server gone."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all()
    EventsWorker.drain_all()
