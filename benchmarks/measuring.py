"""Timing a command as a user waits for it, with the memory of all its processes."""

import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from components.stack.processes import child_environment


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_megabytes: float
    output: bytes


def tree_megabytes(root: psutil.Process) -> float:
    """Proportional set size, so that shared libraries count once."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total / 1e6


def command(folder: Path, *arguments: object) -> Measurement:
    """`unhaze ARGUMENTS`, run in `folder`."""
    start, peak, ended = time.perf_counter(), 0.0, threading.Event()

    def watch(process: psutil.Process) -> None:
        nonlocal peak
        while not ended.wait(0.05 + (time.perf_counter() - start) / 20):
            peak = max(peak, tree_megabytes(process))

    with _start(folder, arguments) as process:
        threading.Thread(target=watch, args=[process], daemon=True).start()
        output, _ = process.communicate()
    ended.set()
    if process.returncode:
        raise SystemExit(f"unhaze {' '.join(map(str, arguments))} gave {process.returncode}")
    return Measurement(time.perf_counter() - start, peak, output)


def json_of(folder: Path, *arguments: object) -> Any:
    return json.loads(command(folder, *arguments, "--json").output)


def _start(folder: Path, arguments: tuple[object, ...]) -> psutil.Popen:
    line = [sys.executable, "-m", "unhaze", *map(str, arguments)]
    return psutil.Popen(line, cwd=folder, env=child_environment(), stdout=subprocess.PIPE)
