"""Records of any length as tasks of like size: long ones are cut into windows, and short ones pooled."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from viterbio.genes.kernels.layout import OUTSIDE, PAD
from viterbio.genes.strands import SEPARATOR, encode_joined
from viterbio.runtime import parallel
from viterbio.runtime.arrays import Bytes, Longs
from viterbio.sequences.gaps import find_gaps

WINDOW = 1_000_000


class Run(NamedTuple):
    """Records from number `first` on, end to end. Record i lies at `bounds[i]` to `bounds[i + 1] - 1`."""

    first: int
    codes: Bytes
    bounds: Longs
    gaps: Longs

    def records(self) -> Longs:
        """Return the span of each record, as rows of start and end."""
        return np.column_stack([self.bounds[:-1], self.bounds[1:] - 1])

    def contigs(self, shortest_gap: int = 0) -> Longs:
        """Return the spans between the ends of records and assembly gaps of at least this length."""
        gaps = self.gaps[self.gaps[:, 1] - self.gaps[:, 0] >= shortest_gap]
        return np.sort(np.append(self.records(), gaps)).reshape(-1, 2)


class WindowGroup(NamedTuple):
    """Windows from number `first` on, as `spans` of a run, whose `codes` start at the first of them."""

    first: int
    spans: Longs
    codes: Bytes

    def spaced(self, gap: int = PAD) -> tuple[Bytes, Longs]:
        """Return the windows `gap` apart, so that no site model reads two, and their spans there."""
        local, lengths = (self.spans - self.spans[0, 0]).tolist(), self.spans[:, 1] - self.spans[:, 0]
        space = np.full(gap, OUTSIDE, np.uint8)
        parts = [part for start, end in local for part in (self.codes[start:end], space)]
        ends = (lengths + gap).cumsum() - gap
        return np.concatenate(parts[:-1]), np.column_stack([ends - lengths, ends])


class OverlappingWindows(NamedTuple):
    """`spans` are `cores` with their margins, and `owners` number the spans that were cut."""

    owners: Longs
    cores: Longs
    spans: Longs

    @classmethod
    def of(cls, whole: Longs, margin: int) -> "OverlappingWindows":
        starts, ends = whole.T
        counts = -((starts - ends) // WINDOW)
        owners = np.arange(len(whole)).repeat(counts)
        ranks = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        starts, ends, counts = (part[owners, None] for part in (starts, ends, counts))
        cores = starts + (ends - starts) * (ranks[:, None] + [0, 1]) // counts
        return cls(owners, cores, (cores + np.array([-margin, margin])).clip(starts, ends))

    def tasks(self, codes: Bytes) -> list[WindowGroup]:
        starts, ends = self.spans.T
        shares = (starts + PAD * np.arange(len(starts))) // (WINDOW // 2)
        return [
            WindowGroup(low, self.spans[low:high], codes[starts[low] : ends[high - 1]])
            for low, high in equal_stretches(shares)
        ]


def equal_stretches(numbers: Longs) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each stretch of equal numbers, none of which is negative."""
    return pairwise([*np.flatnonzero(np.diff(numbers, prepend=-1)).tolist(), len(numbers)])


def runs_of(texts: Iterable[bytes]) -> Iterator[Run]:
    """Yield the sequences encoded, reading them as they are needed."""
    first = 0
    for taken in parallel.gather(texts, lambda text: len(text) + PAD, 2 * WINDOW):
        text, bounds = SEPARATOR.join(taken), np.cumsum([0, *map(len, taken)]) + np.arange(len(taken) + 1)
        yield Run(first, encode_joined(text, bounds, first), bounds, find_gaps(text))
        first += len(taken)
