"""Calling an endpoint."""

import os
import time
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import quote

import httpx

from components.errors import UnhazeError, UsageError
from components.files import write_bytes
from components.images import SUFFIXES
from components.inference.batch import BatchResult, check_inputs, run
from components.inference.dehazer import checked_strength
from components.inference.jobs import Job
from components.thermal import DOUBTS
from components.video import is_clip

TOKEN_VARIABLE = "UNHAZE_TOKEN"
RETRY_SECONDS = 60
REQUESTS_IN_FLIGHT = 8
# Busy, timed out, or the replica died: all worth asking again, as dehazing changes nothing.
PASSING = {408, 429, 500, 502, 503, 504}


def serving_token() -> str | None:
    return os.environ.get(TOKEN_VARIABLE) or None


def is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def require_token(host: str) -> None:
    if not is_loopback(host) and not serving_token():
        raise UsageError(
            f"To listen on {host}, set {TOKEN_VARIABLE} to a secret for clients to send."
        )


def checked_url(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (parsed := httpx.URL(url)).scheme in ("http", "https") and parsed.host:
            return parsed
    raise UsageError(f"'{url}' is not a URL such as http://127.0.0.1:8000.")


class Client(httpx.Client):
    def __init__(self, url: str, retry_seconds: float = RETRY_SECONDS) -> None:
        token = serving_token()
        super().__init__(
            base_url=checked_url(url),
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(300, connect=10),
            # A proxy that is set for the internet can't reach this machine's loopback.
            trust_env=not is_loopback(checked_url(url).host),
        )
        self._retry_seconds = retry_seconds

    def models(self) -> list[dict[str, Any]]:
        try:
            models: list[dict[str, Any]] = self._ask("GET", "/v1/models", 0).json()["models"]
        except ValueError, KeyError, TypeError:
            raise UnhazeError(f"{self.base_url} is not an Unhaze endpoint.") from None
        return models

    def dehaze(
        self,
        name: str,
        image: bytes,
        infrared: bytes | None = None,
        format: str | None = None,
        strength: float = 1,
    ) -> httpx.Response:
        body: dict[str, Any] = {"content": image}
        if infrared is not None:
            body = {"files": {"image": image, "infrared": infrared}}
        path = f"/v1/models/{quote(name, safe='')}/dehaze"
        params = {"strength": strength} | ({"format": format} if format else {})
        return self._ask("POST", path, self._retry_seconds, params=params, **body)

    def _ask(self, method: str, path: str, patience: float, **request: Any) -> httpx.Response:
        deadline, pause = time.monotonic() + patience, 0.1
        while True:
            try:
                reply = self.request(method, path, **request)
            except httpx.TransportError as error:
                problem = f"{self.base_url} does not answer ({error})"
            else:
                if reply.is_success:
                    return reply
                ours = reply.headers.get("content-type") == "application/problem+json"
                problem = reply.json()["detail"] if ours else f"HTTP {reply.status_code}"
                if ours or reply.status_code not in PASSING:
                    raise UnhazeError(problem)
            if time.monotonic() + pause > deadline:
                raise UnhazeError(problem)
            time.sleep(pause)
            pause = min(2 * pause, 2)


def dehaze_remotely(jobs: list[Job], url: str, name: str | None, strength: float) -> BatchResult:
    checked_strength(strength)
    with Client(url) as client:
        inputs = {model["name"]: model["inputs"] for model in client.models()}
        chosen = next(iter(inputs)) if name is None and len(inputs) == 1 else name or ""
        if chosen not in inputs:
            raise UsageError(f"Name a model of {url} with --model: {', '.join(inputs) or 'none'}.")

        def work(job: Job) -> str | None:
            if is_clip(job.source):
                raise UnhazeError("an endpoint takes no clips; leave out --endpoint")
            files = job.source.read_bytes(), job.infrared.read_bytes() if job.infrared else None
            reply = client.dehaze(chosen, *files, SUFFIXES.get(job.target.suffix.lower()), strength)
            write_bytes(job.target, reply.content)
            return DOUBTS.get(reply.headers.get("X-Thermal", ""))

        check_inputs(jobs, "infrared" in inputs[chosen])
        return run(jobs, work, REQUESTS_IN_FLIGHT)
