"""The one way in which work is spread: over this process's threads, or the workers of an executor."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent import futures
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, Protocol, TypeAlias, TypeVar

from viterbio import progress
from viterbio.errors import ViterbioError
from viterbio.runtime.cores import available_cores
from viterbio.runtime.threads import Threads, place, run_as_worker

# A `concurrent.futures.Executor`, a Dask `Client`, or None for this process's threads.
Executor: TypeAlias = Any

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


class Workers(Protocol):
    """Runs one function on task after task."""

    def count(self) -> int: ...
    def submit(self, task: Any) -> Any: ...
    def collect(self, waiting: deque[Any]) -> Any:
        """Take the first of the futures that `submit` gave, and return its result."""

    def close(self) -> None: ...


def count_threads(threads: int | None) -> int:
    """Return `threads`, checked, or the number of cores that this process may use."""
    if threads is None:
        return place.get().threads or available_cores()
    if not hasattr(threads, "__index__") or threads < 1:
        raise ViterbioError(f"threads must be a whole number of at least 1, not {threads!r}")
    return threads


def spread(
    work: Callable[[_Task], _Result],
    tasks: Iterable[_Task],
    threads: int | None,
    executor: Executor = None,
    stays_here: Callable[[_Task], bool] = lambda _: False,
    streams: bool = False,
) -> Iterator[_Result]:
    """Yield `work(task)` for each task in order, with at most two tasks a worker taken and waiting.

    For an `executor`, work, tasks and results must be picklable. A task that `stays_here` runs in the calling
    thread, with nothing else in flight. Work that `streams` returns an iterator, which other threads and
    workers turn into a list.
    """
    sent: Callable[[Any], Any] = partial(_listed, work) if streams else work
    count, threads = len(tasks) if isinstance(tasks, Sized) else 0, count_threads(threads)
    if executor is not None:
        results = _in_order(_workers_of(executor, sent), work, tasks, stays_here)
    elif threads > 1 and count != 1:
        results = _in_order(Threads(sent, threads), work, tasks, stays_here)
    else:
        results = map(work, tasks)
    if not count:
        yield from results
        return
    for done, result in enumerate(results, 1):
        progress.report(done / count)
        yield result


def run_all(work: Callable[[_Task], object], tasks: Sequence[_Task], threads: int | None) -> None:
    """Call `work` on each task for what it writes."""
    if len(tasks) == 1 and (
        threads is None or (type(threads) is int and threads > 0)
    ):  # Spares a tiny call the generator.
        work(tasks[0])
        return
    for _ in spread(work, tasks, threads):
        pass


def gather(items: Iterable[_Task], weigh: Callable[[_Task], int], enough: int) -> Iterator[list[_Task]]:
    """Yield the items in runs, each of which ends as soon as its weight is enough for a task."""
    run: list[_Task] = []
    weight = 0
    for item in items:
        run.append(item)
        weight += weigh(item)
        del item  # It may be a chromosome, which should not be held while the next is read.
        if weight >= enough:
            yield run
            run, weight = [], 0
    if run:
        yield run


def _listed(work: Callable[[Any], Any], task: Any) -> list[Any]:
    return list(work(task))


def _in_order(
    workers: Workers,
    work: Callable[[_Task], _Result],
    tasks: Iterable[_Task],
    stays_here: Callable[[_Task], bool],
) -> Iterator[_Result]:
    waiting: deque[Any] = deque()
    faults: list[Exception] = []
    with closing(workers), _cancelling(waiting):
        for task in _until_fault(tasks, faults):
            if stays_here(task):
                while waiting:
                    yield workers.collect(waiting)
                yield work(task)
            else:
                waiting.append(workers.submit(task))
            del task
            while waiting and (len(waiting) > 2 * workers.count() or waiting[0].done()):
                yield workers.collect(waiting)
        while waiting:
            yield workers.collect(waiting)
    for fault in faults:
        raise fault


def _until_fault(tasks: Iterable[_Task], faults: list[Exception]) -> Iterator[_Task]:
    """Hold back an error in reading ahead, so that results and errors come as they would on one thread."""
    try:
        yield from tasks
    except Exception as fault:
        faults.append(fault)


@contextmanager
def _cancelling(waiting: deque[Any]) -> Iterator[None]:
    try:
        yield
    finally:
        for future in waiting:
            future.cancel()


def _workers_of(executor: Executor, work: Callable[[Any], Any]) -> Workers:
    client = getattr(executor, "_client", executor)  # Dask's `get_executor` hides what sends a model once.
    if hasattr(client, "scheduler_info"):
        from viterbio.runtime.cluster import Cluster

        return Cluster(client, work)
    if not hasattr(executor, "submit"):
        raise ViterbioError(
            f"executor must be a concurrent.futures.Executor or a Dask Client, not {type(executor).__name__}"
        )
    size = getattr(executor, "_max_workers", None) or count_threads(None)
    return _Pool(executor, partial(run_as_worker, work), size)


class _Pool:
    """An executor, which stays open."""

    def __init__(self, executor: futures.Executor, work: Callable[[Any], Any], size: int) -> None:
        self._executor, self._work, self._size = executor, work, size

    def count(self) -> int:
        return self._size

    def submit(self, task: Any) -> futures.Future[Any]:
        return self._executor.submit(self._work, task)

    def collect(self, waiting: deque[futures.Future[Any]]) -> Any:
        return waiting.popleft().result()

    def close(self) -> None:
        pass
