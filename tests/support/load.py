"""Bounded load on a test's own endpoint. It never retries, so every failure shows."""

import threading
import time
from contextlib import contextmanager

import httpx

MAX_SECONDS = 300


@contextmanager
def load(url, content, clients=1, pause=0.1):
    """Yields a list that gets (status, model version, seconds) for each request."""
    replies, done, deadline = [], threading.Event(), time.monotonic() + MAX_SECONDS

    def send():
        with httpx.Client(trust_env=False, timeout=120, verify=False) as client:
            while not done.wait(pause) and time.monotonic() < deadline:
                start = time.monotonic()
                try:
                    reply = client.post(url, content=content)
                    outcome = reply.status_code, reply.headers.get("X-Model-Version")
                except httpx.TransportError:
                    outcome = 0, None
                replies.append((*outcome, time.monotonic() - start))

    threads = [threading.Thread(target=send) for _ in range(clients)]
    for thread in threads:
        thread.start()
    try:
        yield replies
    finally:
        done.set()
        for thread in threads:
            thread.join()
