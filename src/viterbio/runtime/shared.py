"""A value that many tasks use, and that each process makes once."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Result = TypeVar("_Result")


class Shared(Generic[_Result]):
    """`make(*arguments)`, for many tasks. Each process makes it once, when a task first asks.

    As a member of a task that is a tuple, it is sent to a cluster once and stays there while it lives.
    """

    def __init__(self, make: Callable[..., _Result], *arguments: Any) -> None:
        self._recipe, self._lock = (make, *arguments), threading.Lock()
        self._made: list[_Result] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Shared, self._recipe

    def get(self) -> _Result:
        with self._lock:
            if not self._made:
                self._made.append(self._recipe[0](*self._recipe[1:]))
        return self._made[0]
