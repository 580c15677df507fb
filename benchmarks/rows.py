"""Timing a function, and wording a result."""

import time
from collections.abc import Callable
from statistics import median

Row = tuple[str, ...]


def seconds_of(work: Callable[[], object], repeats: int = 5, *, warm_up: bool = True) -> float:
    """The median."""
    times = []
    for _ in range(repeats + warm_up):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times[warm_up:])


def span(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def versus(work: str, ours: float, baseline: str, theirs: float) -> Row:
    ratio = f"{theirs / ours:,.2f}x faster" if ours < theirs else f"{ours / theirs:.2f}x its time"
    return work, span(ours), f"{baseline}: {span(theirs)}", ratio
