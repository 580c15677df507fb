"""Child processes that never outlive this one."""

import os
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

from components.errors import UnhazeError

LOOPBACK = "127.0.0.1"
START_SECONDS = 180


def child_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """This environment's commands come first, and the current folder is never imported from."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    return {**os.environ, "PATH": path, "PYTHONSAFEPATH": "1", **(extra or {})}


def bindable(port: int, host: str = LOOPBACK) -> int:
    """The port, or for 0 a free one. Raises OSError if it can't be listened on."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family) as listener:
        return int(listener.getsockname()[1])


def free_port(preferred: int = 0, host: str = LOOPBACK) -> int:
    try:
        return bindable(preferred, host)
    except OSError:
        return bindable(0, host)


@contextmanager
def tethered(
    module: str,
    *arguments: str,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    output: IO[Any] | int,
    errors: int | None = subprocess.STDOUT,
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `python -m module` for as long as the block lasts."""
    python = [sys.executable, "-m"]
    with subprocess.Popen(
        [*python, "components.stack.tether", *python, module, *arguments],
        cwd=cwd,
        env=child_environment(env),
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=errors,
        # Ctrl-C goes to Unhaze alone, which needs its servers while it saves a checkpoint.
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            assert process.stdin
            process.stdin.close()
            process.wait()


@dataclass(frozen=True)
class Server:
    """A server that has been launched, but may not answer yet."""

    name: str
    address: str
    process: subprocess.Popen[bytes]
    log: Path
    answers: Callable[[], bool]

    def wait(self) -> str:
        deadline = time.monotonic() + START_SECONDS
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                tail = self.log.read_text(errors="replace").strip().splitlines()[-3:]
                raise UnhazeError(f"{self.name} did not start: {' '.join(tail)} (see {self.log})")
            time.sleep(0.1)
        return self.address


def responds(url: str) -> bool:
    import httpx

    try:
        # A proxy that is set for the internet can't reach this machine's loopback.
        local = urlsplit(url).hostname in (LOOPBACK, "localhost")
        # Loading the certificates takes longer than a request, and plain HTTP needs none.
        secure = url.startswith("https")
        return httpx.get(url, timeout=5, trust_env=not local, verify=secure).status_code < 500
    except (httpx.TransportError, httpx.InvalidURL):
        return False


def is_listening(address: str) -> bool:
    """An address that names no port can't be tried, and gets the benefit of the doubt."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    try:
        if parts.port:
            socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError):
        return False
    return True
