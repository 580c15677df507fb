"""The process behind `unhaze up`.

It starts each service that the environment does not name already, and starts again any that dies.
All of them are tethered to it, so none survives it.
"""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

import psutil

from components.errors import UnhazeError
from components.progress import say
from components.stack.mlflow_server import local_mlflow
from components.stack.prefect_server import configure_prefect, local_prefect, local_runner
from components.stack.processes import Server, free_port
from components.stack.ray_cluster import OWN_RAY, local_ray, named_cluster
from components.stack.record import StackRecord
from components.workspace import Workspace
from serving.client import TOKEN_VARIABLE
from serving.endpoint import ADDRESS_VARIABLE, DEFAULT_PORT, open_endpoint, url_of
from serving.settings import serving_settings

USUAL_PORTS = {"mlflow": 5000, "prefect": 4200, "endpoint": DEFAULT_PORT}
SHARED = (
    "RAY_ADDRESS",
    "RAY_AUTH_TOKEN",
    OWN_RAY,
    "MLFLOW_TRACKING_URI",
    "PREFECT_API_URL",
    ADDRESS_VARIABLE,
    TOKEN_VARIABLE,
)
WATCH_SECONDS = 1


class Service(ExitStack):
    def __init__(self, start: Callable[[], AbstractContextManager[Server]]) -> None:
        super().__init__()
        self._start = start
        self.server = self.enter_context(start())

    def revive(self) -> None:
        if self.server.process.poll() is not None:
            say(f"{self.server.name} has ended, and is started again")
            self.close()
            self.server = self.enter_context(self._start())


class Stack(ExitStack):
    def __init__(self, workspace: Workspace, host: str, port: int) -> None:
        super().__init__()
        self._workspace, self._host = workspace, host
        self._services: list[Service] = []
        self._ray: Server | None = None
        # Callers have the addresses of the last start, so those come first.
        earlier = StackRecord.read(workspace).addresses
        ports = {key: urlsplit(earlier.get(key, "")).port or n for key, n in USUAL_PORTS.items()}
        self._ports = ports | ({"endpoint": port} if port else {})
        self._addresses: dict[str, str] = {}

    def start(self) -> None:
        record = StackRecord(os.getpid(), psutil.Process().create_time())
        replace(record, addresses=StackRecord.read(self._workspace).addresses).write(
            self._workspace
        )
        configure_prefect(self._workspace)
        # The slowest go first, and all start side by side.
        self._start_prefect()
        self._start_ray()
        self._start_mlflow()
        self._serve_champions()
        for service in self._services:
            service.server.wait()
        from flows.schedules import reap_orphans

        reap_orphans(self._workspace)
        self._add(partial(local_runner, self._workspace))
        environment = {name: os.environ[name] for name in SHARED if name in os.environ}
        replace(record, addresses=self._addresses, environment=environment, ready=True).write(
            self._workspace
        )

    def watch(self) -> None:
        """Returns when Ray has died, which all else depends on."""
        while self._ray is None or self._ray.process.poll() is None:
            for service in self._services:
                service.revive()
            time.sleep(WATCH_SECONDS)

    def _add(self, start: Callable[[], AbstractContextManager[Server]]) -> Server:
        self._services.append(self.enter_context(Service(start)))
        return self._services[-1].server

    def _start_prefect(self) -> None:
        if not os.environ.get("PREFECT_API_URL"):
            if self._workspace.is_busy("flow"):
                raise UnhazeError("A retraining is using Prefect's database; wait for its end.")
            port = free_port(self._ports["prefect"])
            server = self._add(partial(local_prefect, self._workspace, port, lasting=True))
            os.environ["PREFECT_API_URL"] = server.address
        self._addresses["prefect"] = os.environ["PREFECT_API_URL"].rstrip("/").removesuffix("/api")

    def _start_ray(self) -> None:
        if not named_cluster():
            self._ray = self.enter_context(local_ray())
            os.environ["RAY_ADDRESS"] = os.environ[OWN_RAY] = self._ray.address
        self._addresses["ray"] = os.environ["RAY_ADDRESS"]

    def _start_mlflow(self) -> None:
        from components.tracking.store import open_store, redacted

        uri = open_store(self._workspace).uri
        if not uri.startswith("http"):
            port = free_port(self._ports["mlflow"])
            uri = self._add(partial(local_mlflow, self._workspace, uri, port)).address
        self._addresses["mlflow"] = redacted(uri)

    def _serve_champions(self) -> None:
        from components.tracking.registry import Registry

        registry, settings = Registry(self._workspace), serving_settings(self._workspace)
        if self._ray:
            self._ray.wait()
            port = free_port(self._ports["endpoint"], self._host)
            os.environ[ADDRESS_VARIABLE] = url_of(self._host, port)
        with open_endpoint(settings, *((self._host, port) if self._ray else ())) as endpoint:
            self._addresses["endpoint"] = endpoint.url
            models = {}
            for version in registry.champions():
                try:
                    models[version.name] = registry.load(version)
                except UnhazeError as error:
                    # One damaged model must not keep the others down.
                    say(f"{version} is not served: {error}")
            try:
                endpoint.serve(models, front=True)
            except UnhazeError:
                # All at once is faster, but only one by one shows which of them is at fault.
                endpoint.serve({}, front=True)
                for name, model in models.items():
                    try:
                        endpoint.serve({name: model})
                    except UnhazeError as error:
                        say(f"{name} is not served: {error}")
                        endpoint.deployer.remove(name)


def supervise(workspace: Workspace, host: str, port: int) -> None:
    """Until SIGTERM or Ctrl-C."""
    if StackRecord.read(workspace).supervisor():
        raise UnhazeError("This workspace's stack is running already.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    environment = dict(os.environ)
    with suppress(KeyboardInterrupt):
        with Stack(workspace, host, port) as stack:
            stack.start()
            # Ray has put a handler of its own there.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.watch()
        say("Ray has ended, so the whole stack is started again")
        replace(StackRecord.read(workspace), pid=0, ready=False).write(workspace)
        os.execve(sys.executable, sys.orig_argv, environment)
