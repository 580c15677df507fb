"""Telling another system of a promotion or a failure."""

from typing import Any

import httpx

from components.progress import say

TIMEOUT_SECONDS = 10


def notify(url: str | None, event: str, text: str, **facts: Any) -> None:
    """Chat services show `text`. A webhook that is down must not fail the run."""
    if url:
        try:
            message = {"event": event, "text": text, **facts}
            httpx.post(url, json=message, timeout=TIMEOUT_SECONDS).raise_for_status()
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # Its URL is a secret, and the error's text would hold it.
            say(f"The webhook failed ({type(error).__name__}).")
