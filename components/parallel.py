"""Spreading work over this machine's cores, in order and in flat memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_order[T, R](submit: Callable[[T], Future[R]], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Results in the items' order. Unlike `Executor.map`, at most `ahead` are held at once."""
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def thread_map[T, R](
    work: Callable[[T], R], items: Iterable[T], threads: int = 0, ahead: int = 2
) -> Generator[R, None, None]:
    """For work in Pillow, OpenCV, NumPy or a runtime, which all release the interpreter lock.

    `ahead` is for each thread.
    """
    threads = threads or cores()
    pool = ThreadPoolExecutor(threads)
    try:
        yield from in_order(lambda item: pool.submit(work, item), items, ahead * threads)
    finally:
        pool.shutdown(cancel_futures=True)
