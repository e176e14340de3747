"""Progress in reading an input, which goes on beside the work on it and so has a listener of its own."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import NamedTuple

from viterbio import progress


class _ReadingListener(NamedTuple):
    share_read: Callable[[float], None]
    title: Callable[[str], None]


_DEAF = _ReadingListener(lambda _: None, lambda _: None)
_listener = ContextVar("reading_listener", default=_DEAF)


@contextmanager
def watching(share_read: Callable[[float], None], title: Callable[[str], None]) -> Iterator[None]:
    """Within this block, hear how much of a file has been read, and which records are up next."""
    token = _listener.set(_ReadingListener(share_read, title))
    try:
        yield
    finally:
        _listener.reset(token)


def reading() -> AbstractContextManager[None]:
    """Within this block, progress is that of reading and not of the work."""
    listener = _listener.get()
    return nullcontext() if listener is _DEAF else progress.reporting(listener.share_read)


def announce(title: str) -> None:
    _listener.get().title(title)
