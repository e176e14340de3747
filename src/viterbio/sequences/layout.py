"""Records laid end to end, so that the labels of many can be handled as one array."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.runtime.arrays import Integers
from viterbio.sequences.gaps import SHORTEST_GAP, find_gaps


class Layout(NamedTuple):
    """`offsets` is (records + 1,): where each record starts and the last ends. `gaps` is (gaps, 2)."""

    records: Sequence[str]
    offsets: NDArray[np.int64]
    gaps: NDArray[np.int64]

    @classmethod
    def of(cls, records: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> "Layout":
        """Measure records, each a name with a sequence or its length, without keeping the sequences."""
        names, offsets, gaps = [], [0], [np.empty((0, 2), np.int64)]
        for name, sequence in records.items() if isinstance(records, Mapping) else records:
            length = int(sequence) if isinstance(sequence, int | np.integer) else len(sequence)
            if length >= SHORTEST_GAP and isinstance(sequence, str | bytes):
                text = sequence.encode("ascii", "replace") if isinstance(sequence, str) else sequence
                if len(found := find_gaps(text)):
                    gaps.append(found + offsets[-1])
            names.append(name)
            offsets.append(offsets[-1] + length)
        return cls(names, np.array(offsets, np.int64), np.concatenate(gaps))

    def record_at(self, position: int) -> int:
        return int(self.offsets.searchsorted(position, "right")) - 1

    def place(self, position: int) -> str:
        """Return how a message names a position."""
        record = self.record_at(position)
        return f"record {self.records[record]!r}, position {position - self.offsets[record] + 1}"


class Runs(NamedTuple):
    """The segments of records that lie end to end at `offsets`.

    Segment i goes from `edges[i]` to `edges[i + 1]` within one record, and has the label `names[codes[i]]`.
    """

    edges: NDArray[np.int64]
    codes: Integers
    names: tuple[str, ...]
    offsets: NDArray[np.int64]

    @classmethod
    def of_codes(cls, codes: Integers, names: tuple[str, ...], offsets: NDArray[np.int64]) -> "Runs":
        """Return the segments of a code for each position."""
        edges = np.flatnonzero(_is_edge(codes, offsets))
        return cls(edges, codes[edges[:-1]], names, offsets)

    def at(self, positions: Integers) -> NDArray[np.intp]:
        """Return the segment that holds each of the sorted `positions`."""
        first, last = self.edges.searchsorted(positions[[0, -1]], "right") if len(positions) else (0, 0)
        segments: NDArray[np.intp] = self.edges[first:last].searchsorted(positions, "right") + (first - 1)
        return segments

    def merged(self) -> "Runs":
        """Return the segments with neighbours of one label joined."""
        kept = _is_edge(self.codes, self.edges.searchsorted(self.offsets))
        return self if kept.all() else self._replace(edges=self.edges[kept], codes=self.codes[kept[:-1]])

    def split(self, cuts: Integers) -> "Runs":
        """Return the segments with further edges at `cuts`."""
        segments = self.at(cuts := sorted_union(cuts))
        if not (is_new := self.edges[segments] != cuts).any():
            return self
        segments = segments[is_new]
        return self._replace(
            edges=np.insert(self.edges, segments + 1, cuts[is_new]),
            codes=np.insert(self.codes, segments + 1, self.codes[segments]),
        )


def sorted_union(*parts: Integers) -> NDArray[np.int64]:
    """Return the distinct values in order. On parts that are sorted this is far quicker than `np.unique`."""
    values = np.sort(np.concatenate(parts, dtype=np.int64), kind="stable")
    return values[np.diff(values, prepend=-1) > 0]


def _is_edge(codes: Integers, offsets: Integers) -> NDArray[np.bool_]:
    """Return (codes + 1,): where the code changes, and the `offsets`."""
    is_edge = np.zeros(len(codes) + 1, bool)
    np.not_equal(codes[1:], codes[:-1], out=is_edge[1:-1])
    is_edge[offsets] = True
    return is_edge
