"""The results for many sequences, which share one array until they are asked for."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

_Item = TypeVar("_Item")


class Many(Sequence[_Item]):
    """A read-only list with one item a sequence. For short reads, making all items costs more than decoding.

    `make(index, part)` gets the sequence's part of `rows`, where a spare row follows each sequence.
    """

    def __init__(
        self, rows: NDArray[Any], bounds: NDArray[np.int64], make: Callable[[int, NDArray[Any]], _Item]
    ) -> None:
        self._rows, self.bounds, self._make = rows, bounds, make

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @overload
    def __getitem__(self, index: int) -> _Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[_Item]: ...
    def __getitem__(self, index: int | slice) -> _Item | list[_Item]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[one] for one in chosen]
        return self._make(chosen, self._rows[self.bounds[chosen] : self.bounds[chosen + 1] - 1])

    def __iter__(self) -> Iterator[_Item]:
        bounds = self.bounds.tolist()
        return (self._make(i, self._rows[bounds[i] : bounds[i + 1] - 1]) for i in range(len(self)))

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, self[:5]))}{f', and {len(self) - 5:,} more' if len(self) > 5 else ''}]"

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def joined(self) -> NDArray[Any]:
        """Return the states, label codes or posteriors of all sequences, end to end."""
        return self._rows[:-1] if len(self) == 1 else np.delete(self._rows, self.bounds[1:] - 1, axis=0)
