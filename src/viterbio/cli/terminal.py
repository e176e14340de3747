"""Messages and progress, on standard error."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import TYPE_CHECKING, Any

from viterbio import progress
from viterbio.formats import reading_progress

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_QUIET_SECONDS = 0.5  # Work that ends or prints sooner than this needs no bar.


class _ProgressBars:
    """One bar for the input that has been read, and one for the work on the latest batch."""

    def __init__(self) -> None:
        self.work_title = "working"
        self._lock = RLock()
        self._display: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._quiet_since = time.monotonic()

    def show_reading(self, share: float) -> None:
        self._show("reading", "input read", share)

    def show_work(self, share: float) -> None:
        self._show("work", self.work_title, share)

    def name_work(self, title: str) -> None:
        self.work_title = title

    def clear(self) -> None:
        """Take the bars off the screen, until there has been a pause in other output."""
        with self._lock:
            if self._display:
                self._display.stop()
            self._display, self._tasks, self._quiet_since = None, {}, time.monotonic()

    def _show(self, bar: str, title: str, share: float) -> None:
        with self._lock:
            if self._display is None:
                if time.monotonic() - self._quiet_since < _QUIET_SECONDS or not sys.stderr.isatty():
                    return
                self._display = _make_display()
                self._display.start()
            if bar not in self._tasks:
                self._tasks[bar] = self._display.add_task(title, total=1)
            self._display.update(self._tasks[bar], description=title, completed=share)


bars = _ProgressBars()


def say(message: str) -> None:
    try:
        bars.clear()
        print(message, file=sys.stderr, flush=True)
    except OSError:  # That nobody can read the messages is no reason to lose the work.
        discard(2)


def discard(descriptor: int) -> None:
    """Send all that is written to `descriptor` nowhere, even what Python flushes at exit."""
    if (null := os.open(os.devnull, os.O_WRONLY)) != descriptor:
        os.dup2(null, descriptor)
        os.close(null)


@contextmanager
def working() -> Iterator[None]:
    """Within this block, show progress on a terminal, and say so if kernels have to be compiled."""
    from numba.core import event

    class CompileNotice(event.Listener):  # type: ignore[misc]
        given = False

        def on_start(self, _: Any) -> None:
            if not self.given:
                self.given = True
                say("compiling for this processor; later runs reuse the result")

        def on_end(self, _: Any) -> None:
            pass

    bars.clear()
    try:
        with (
            event.install_listener("numba:compile", CompileNotice()),
            progress.reporting(bars.show_work),
            reading_progress.watching(bars.show_reading, bars.name_work),
        ):
            yield
    finally:
        bars.clear()


def _make_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
