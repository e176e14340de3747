"""Refusing a name that two records share, where results or labels are matched to records by name."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import FormatError


class DistinctNames:
    """The names of a file's records so far, as 64-bit hashes: a set would take ten times the memory."""

    def __init__(self, source: str | None) -> None:
        self._source = source
        self._runs: list[NDArray[np.int64]] = []  # Each is sorted, and over twice as long as the next.

    def add(self, names: Sequence[str]) -> None:
        if not names:
            return
        hashes = np.fromiter(map(hash, names), np.int64, len(names))
        new = np.sort(hashes)
        repeated = np.concatenate(
            [
                new[1:][new[1:] == new[:-1]],
                *(new[run.take(run.searchsorted(new), mode="clip") == new] for run in self._runs),
            ]
        )
        if len(repeated):
            name = names[int(np.isin(hashes, repeated).argmax())]
            raise FormatError(
                f"{self._source}: "
                * bool(self._source)
                + f"two records are named {name!r}, so they could not be told apart. "
                "Rename one: a record's name is the first word of its header"
            )
        while self._runs and len(self._runs[-1]) <= 2 * len(new):
            new = np.concatenate([self._runs.pop(), new])
            new.sort(kind="stable")  # Merges the two runs in one pass.
        self._runs.append(new)
