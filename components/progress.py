"""Messages and progress bars, on standard error so that results can be piped."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

LOG_LINE_SECONDS = 10


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Bar:
    """A live bar on a terminal; in a log, a line every few seconds."""

    def __init__(self, label: str, total: int) -> None:
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=24),
            MofNCompleteColumn(),
            TextColumn("{task.fields[note]}", markup=False),
            TimeRemainingColumn(),
            TextColumn("left"),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._progress.add_task(label, total=total, note="")
        self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()

    def update(self, done: int, note: str = "") -> None:
        self._progress.update(self._task, completed=done, note=note)
        if self._progress.disable and time.monotonic() - self._last_line >= LOG_LINE_SECONDS:
            self._last_line = time.monotonic()
            task = self._progress.tasks[0]
            left = "" if task.time_remaining is None else f"{task.time_remaining:.0f} s left"
            say("  ".join(filter(None, [f"{task.description} {done}/{task.total}", note, left])))


def track[T](items: Iterable[T], label: str, total: int) -> Iterator[T]:
    with Bar(label, total) as bar:
        for done, item in enumerate(items, 1):
            yield item
            bar.update(done)
