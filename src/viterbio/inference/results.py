"""The results for many sequences, which share a few arrays until they are asked for."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, Generic, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

_Item = TypeVar("_Item")


class Part(NamedTuple, Generic[_Item]):
    """The results of one batch. `make(index, rows)` gets a sequence's rows; a spare row follows each."""

    rows: NDArray[Any]
    bounds: NDArray[np.int64]
    make: Callable[[int, NDArray[Any]], _Item]


def as_is(_: int, rows: NDArray[Any]) -> NDArray[Any]:
    return rows


def joined_bounds(parts: Iterable[NDArray[np.int64]]) -> NDArray[np.int64]:
    """Return the bounds of several batches as those of one."""
    return np.concatenate([[0], *map(np.diff, parts)]).cumsum()


class Many(Sequence[_Item]):
    """A read-only list with one item a sequence, each made when it is asked for."""

    def __init__(self, parts: Sequence[Part[_Item]]) -> None:
        self._parts = parts

    @cached_property
    def bounds(self) -> NDArray[np.int64]:
        return joined_bounds(part.bounds for part in self._parts)

    @cached_property
    def _firsts(self) -> list[int]:
        return list(accumulate((len(part.bounds) - 1 for part in self._parts), initial=0))

    def __len__(self) -> int:
        return self._firsts[-1]

    @overload
    def __getitem__(self, index: int) -> _Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[_Item]: ...
    def __getitem__(self, index: int | slice) -> _Item | list[_Item]:
        number, local = 0, 0
        if (
            index != 0 or len(self._parts[0].bounds) == 1
        ):  # The first is all that a call for one sequence needs.
            chosen = range(len(self))[index]
            if isinstance(chosen, range):
                return [self[one] for one in chosen]
            number = bisect_right(self._firsts, chosen) - 1
            local = chosen - self._firsts[number]
        rows, bounds, make = self._parts[number]
        return make(local, rows[bounds[local] : bounds[local + 1] - 1])

    def __iter__(self) -> Iterator[_Item]:
        for rows, bounds, make in self._parts:
            edges = bounds.tolist()
            yield from (make(i, rows[edges[i] : edges[i + 1] - 1]) for i in range(len(edges) - 1))

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, self[:5]))}{f', and {len(self) - 5:,} more' if len(self) > 5 else ''}]"

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def joined(self) -> NDArray[Any]:
        """Return the states, label codes or posteriors of all sequences, end to end."""
        pieces = [
            rows[:-1] if len(bounds) == 2 else np.delete(rows, bounds[1:] - 1, axis=0)
            for rows, bounds, _ in self._parts
        ]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
