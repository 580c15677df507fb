"""Timing a command as a user waits for it, with the memory of all its processes."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from components.stack.processes import child_environment


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def tree_megabytes(root: psutil.Process) -> float:
    """Proportional set size, so that shared libraries count once."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total / 1e6


def unhaze(folder: Path, *arguments: object) -> Measurement:
    command = [sys.executable, "-m", "unhaze", *map(str, arguments)]
    start, before, peak = time.perf_counter(), psutil.Process().cpu_times(), 0.0
    with psutil.Popen(
        command, cwd=folder, env=child_environment(), stdout=subprocess.DEVNULL
    ) as process:
        while True:
            with suppress(psutil.TimeoutExpired):
                if code := process.wait(0.2):
                    raise SystemExit(f"{' '.join(command)} gave {code}")
                break
            peak = max(peak, tree_megabytes(process))
    after = psutil.Process().cpu_times()
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return Measurement(time.perf_counter() - start, cpu, peak)
