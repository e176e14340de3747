"""This process's threads, as workers for `parallel.spread`.

They share only `SimpleQueue`s and lists. `concurrent.futures` and `threading.Thread` keep their locks and
records in Python code, where Ctrl-C can hang the process or be lost.
"""

import _thread
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextvars import Context, ContextVar
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple

from viterbio import progress


class _Job:
    """A call that is offered to several threads, and made by the first. It then puts None in `wake`."""

    def __init__(self, call: Callable[[], Any], wake: "SimpleQueue[_Job | None]") -> None:
        self._untaken, self._wake = [call], wake
        self._outcome: list[tuple[Any, BaseException | None]] = []

    def take(self) -> None:
        try:
            try:
                call = self._untaken.pop()
            except IndexError:
                return
            self._outcome.append((call(), None))
        except BaseException as error:  # Another thread may be waiting for this job, even at Ctrl-C.
            self._outcome.append((None, error))
            if not isinstance(error, Exception) and _thread.get_ident() == threading.main_thread().ident:
                raise
        finally:
            self._wake.put(None)

    def cancel(self) -> None:
        self._untaken.clear()

    def done(self) -> bool:
        return bool(self._outcome)

    def result(self) -> Any:
        """Hand over the result, since queues may hold the job for some time yet."""
        value, error = self._outcome.pop()
        if error is not None:
            raise error
        return value


class _Crew:
    """Up to `size` threads, of which the first is the one that makes the crew.

    With more threads than cores, one would lose its core while it holds the GIL, and stop the rest.
    """

    def __init__(self, size: int) -> None:
        self.makers_offers, self._offers = SimpleQueue[_Job | None](), SimpleQueue[_Job | None]()
        self._vacancies, self._is_closed = iter(range(1, size)), False
        self._started: list[int] = []
        self._ended = SimpleQueue[None]()

    def offer(self, job: _Job) -> None:
        self._offers.put(job)
        self.makers_offers.put(job)
        if next(self._vacancies, 0):
            self._started.append(_thread.start_new_thread(self._serve, ()))

    def close(self) -> None:
        self._is_closed = True
        self._offers.put(None)
        for _ in self._started:
            self._ended.get()

    def give_up_if_closed(self, _: float) -> None:
        """Ctrl-C waits for the running tasks, so a long one must notice."""
        if self._is_closed:
            raise CancelledError

    def _serve(self) -> None:
        while (job := self._offers.get()) and not self._is_closed:
            job.take()
        self._offers.put(None)  # For the next thread.
        self._ended.put(None)


class Place(NamedTuple):
    """Where a task runs: with how many threads by default, and in which crew."""

    threads: int | None = None
    crew: _Crew | None = None


place = ContextVar("place", default=Place())  # noqa: B039


def run_at(where: Place, work: Callable[[Any], Any], task: Any) -> Any:
    """Run a task in a context of its own, so that not even Ctrl-C leaves its settings behind."""

    def run() -> Any:
        place.set(where)
        if where.crew:
            progress.listen(where.crew.give_up_if_closed)
        return work(task)

    return Context().run(run)


class Threads:
    """The caller takes tasks while it waits. Work that is spread from within a crew stays in that crew."""

    def __init__(self, work: Callable[[Any], Any], size: int) -> None:
        outer = place.get()
        self._size, self._is_nested, self._crew = size, outer.crew is not None, outer.crew or _Crew(size)
        self._work = partial(run_at, outer if outer.crew else Place(size, self._crew), work)
        self._offers = SimpleQueue[_Job | None]() if self._is_nested else self._crew.makers_offers

    def count(self) -> int:
        return self._size

    def submit(self, task: Any) -> _Job:
        job = _Job(partial(self._work, task), self._offers)
        if self._is_nested:
            self._offers.put(job)
        self._crew.offer(job)
        return job

    def collect(self, waiting: deque[_Job]) -> Any:
        while not waiting[0].done():
            if job := self._offers.get():
                job.take()
        return waiting.popleft().result()

    def close(self) -> None:
        if not self._is_nested:
            self._crew.close()


def run_as_worker(work: Callable[[Any], Any], task: Any) -> Any:
    """Run a task for an executor, whose other workers have the other cores."""
    return run_at(Place(threads=1), work, task)
