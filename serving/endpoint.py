"""Ray Serve at an address: deploying models there, and proving that they answer."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from components.errors import UnhazeError
from components.images import read, read_thermal
from components.inference.model import Model
from components.metrics import psnr
from components.stack.processes import LOOPBACK, bindable, free_port
from components.stack.ray_cluster import is_local, named_cluster, ray_session
from serving.client import Client, is_loopback, require_token, serving_token
from serving.settings import ServingSettings

if TYPE_CHECKING:
    from serving.deployments import Deployer

ADDRESS_VARIABLE = "UNHAZE_ENDPOINT"
DEFAULT_PORT = 8000
SWITCH_SECONDS = 60
# A GPU and the CPU round differently.
SAME_PICTURE_PSNR = 40


@dataclass(frozen=True)
class Endpoint:
    url: str
    deployer: Deployer

    def serve(self, models: dict[str, Model], *, front: bool = False) -> None:
        """Deploy each model under its name, and prove it with a real request."""
        self.deployer.deploy(models, front=front)
        for name, model in models.items():
            self._prove(name, model)

    def _prove(self, name: str, model: Model) -> None:
        from serving.worker import probe

        content, deadline = probe().image, time.monotonic() + SWITCH_SECONDS
        with Client(self.url) as client:
            reply = client.dehaze(name, content, content)
            # The proxy hears of new replicas a moment after they start.
            while reply.headers["X-Model-Version"] != model.version:
                if time.monotonic() > deadline:
                    raise UnhazeError(f"{self.url} still answers with another version of {name}.")
                time.sleep(0.1)
                reply = client.dehaze(name, content, content)
        answer = read(reply.content).pixels
        expected = model.load().picture(read(content), read_thermal(content))[0].pixels
        if answer.shape != expected.shape or psnr(answer, expected) < SAME_PICTURE_PSNR:
            raise UnhazeError(f"{self.url} answers for {name} with another picture than its own.")


def lasting_url() -> str | None:
    """Where champions are served, when there is a Ray that outlives this process."""
    if not named_cluster():
        return None
    return os.environ.get(ADDRESS_VARIABLE, f"http://{LOOPBACK}:{DEFAULT_PORT}").rstrip("/")


@contextmanager
def open_endpoint(
    settings: ServingSettings, host: str | None = None, port: int = 0
) -> Iterator[Endpoint]:
    """With no `host`: the cluster's lasting endpoint, or else a temporary one on a free port."""
    if host is not None:
        port = port or free_port(host=host)
        url = url_of(host, port)
        if is_local():
            _require_free(host, port)
    elif url := lasting_url() or "":
        parts = urlsplit(url)
        host = LOOPBACK if is_loopback(parts.hostname) else "0.0.0.0"
        port = parts.port or DEFAULT_PORT
    else:
        host, port = LOOPBACK, _temporary_port()
        url = url_of(host, port)
    require_token(host)
    with ray_session() as session:
        session.connect()
        from serving.deployments import Deployer

        deployer = Deployer(settings, serving_token())
        deployer.start(host, port)
        yield Endpoint(url, deployer)


def url_of(host: str, port: int) -> str:
    """Where this machine reaches a server that listens on `host`."""
    reachable = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"


@cache
def _temporary_port() -> int:
    """One for the whole process, since Serve keeps the address that it first started with."""
    return free_port()


def _require_free(host: str, port: int) -> None:
    try:
        bindable(port, host)
    except OSError as error:
        raise UnhazeError(
            f"Can't listen on {host}:{port}: {os.strerror(error.errno or 0)}."
        ) from None
