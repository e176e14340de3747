"""How long-running work tells a listener where it is. The library itself never prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


@contextmanager
def reporting(listener: Callable[[float], None]) -> Iterator[None]:
    """Within this block, call `listener` with the share, 0 to 1, of the current pass that is done."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def listen(listener: Callable[[float], None]) -> None:
    """Do as `reporting` does, for as long as the current context lives."""
    _listener.set(listener)


def report(share_done: float) -> None:
    if listener := _listener.get():
        listener(share_done)
