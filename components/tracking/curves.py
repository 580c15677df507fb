"""Sending a run's curves from a thread, so that a slow or dead server never holds up training."""

import threading
from collections import deque
from contextlib import suppress
from typing import Self

from mlflow.exceptions import MlflowException

from components.errors import UnhazeError
from components.tracking.runs import TrackedRun

FLUSH_SECONDS = 2


class CurveLogger:
    def __init__(self, run: TrackedRun) -> None:
        self._run = run
        self._last_step = run.last_step("train/loss")
        self._points: deque[tuple[int, dict[str, float]]] = deque()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._send_until_closed, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        self._send()

    def add(self, step: int, values: dict[str, float]) -> None:
        """Steps that a restart replays are already there."""
        if step > self._last_step:
            self._last_step = step
            self._points.append((step, values))

    def _send_until_closed(self) -> None:
        while not self._closing.wait(FLUSH_SECONDS):
            # The points stay queued, and the last attempt reports what is wrong.
            with suppress(UnhazeError, MlflowException):
                self._send()

    def _send(self) -> None:
        if points := list(self._points.copy()):
            self._run.log_metrics(points)
            for _ in points:
                self._points.popleft()
