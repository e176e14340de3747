"""The one way in which work is spread over cores."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from viterbio import progress
from viterbio.errors import ViterbioError

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


def count_threads(threads: int | None) -> int:
    """Return `threads`, checked, or the number of cores that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if threads < 1:
        raise ViterbioError(f"threads must be at least 1, not {threads}")
    return threads


def spread(
    work: Callable[[_Task], _Result], tasks: Iterable[_Task], threads: int | None
) -> Iterator[_Result]:
    """Yield `work(task)` for each task in order, with a bounded number taken and waiting."""
    count = len(tasks) if isinstance(tasks, Sized) else 0
    workers = min(count_threads(threads), count or sys.maxsize)
    results = map(work, tasks) if workers <= 1 else _in_threads(work, tasks, workers)
    for done, result in enumerate(results, 1):
        if count:
            progress.report(done / count)
        yield result


def run_all(work: Callable[[_Task], object], tasks: Sequence[_Task], threads: int | None) -> None:
    """Call `work` on each task for what it writes."""
    if len(tasks) == 1 and threads is None:  # Spares a tiny call the generator.
        work(tasks[0])
        return
    for _ in spread(work, tasks, threads):
        pass


def _in_threads(work: Callable[[_Task], _Result], tasks: Iterable[_Task], workers: int) -> Iterator[_Result]:
    executor = ThreadPoolExecutor(workers)
    waiting: deque[Future[_Result]] = deque()
    try:
        for task in tasks:
            waiting.append(executor.submit(work, task))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        executor.shutdown(cancel_futures=True)
