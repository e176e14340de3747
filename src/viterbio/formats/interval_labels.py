"""Labels that come as intervals: overlaps resolved, and the rest of each record filled in."""

import warnings
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import FormatError, ViterbioWarning
from viterbio.formats.annotation import ABSENT, Annotation
from viterbio.formats.label_names import LabelNames
from viterbio.formats.layout import Layout, Runs, sorted_union
from viterbio.formats.rows import Integers

LAST_POSITION = 1 << 40

# Line number, record, 0-based start, end, label as written, and rank: where ranks differ, the lower wins.
Interval: TypeAlias = tuple[int, str, int, int, str, int]


class _Table(NamedTuple):
    lines: NDArray[np.int64]
    records: NDArray[np.int64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    codes: NDArray[np.int64]
    ranks: NDArray[np.int64]


@dataclass(eq=False, kw_only=True)
class IntervalLabels(Annotation):
    """`covered` holds the file's records, each with one spare position, and then one for `ABSENT`.

    Its code `len(names)` marks what no interval covers, so every record ends in a run of that code.
    `last_lines` is (records,): the line of the interval that reaches furthest.
    """

    has_lengths = False

    covered: Runs
    last_lines: NDArray[np.int64]

    def place(self, record: str) -> str:
        return f"{self.source}, line {self.last_lines[self.records[record]]}, record {record!r}"

    def may_stop_short(self) -> bool:
        # A file that spells out its background, as `decode` does, runs to the end of each record.
        return (
            self.background not in (None, len(self.names) - 1) and self.background not in self.covered.codes
        )

    def codes(self, layout: Layout) -> Integers:
        runs = self.runs(layout)
        return np.repeat(runs.codes, np.diff(runs.edges))

    def runs(self, layout: Layout) -> Runs:
        runs = self._gather(layout).split(layout.gaps.ravel())
        uncovered = runs.codes == len(self.names)
        in_gap = layout.gaps.ravel().searchsorted(runs.edges[:-1], "right") % 2 == 1
        runs.codes[uncovered & in_gap] = len(self.names) - 1
        uncovered &= ~in_gap
        if self.background is not None:
            runs.codes[uncovered] = self.background
        elif uncovered.any():
            raise self._uncovered_error(layout, int(runs.edges[uncovered.argmax()]))
        return runs.merged()

    def _gather(self, layout: Layout) -> Runs:
        numbers, lengths = self._numbers(layout), np.diff(layout.offsets)
        for index in np.flatnonzero(np.append(self.extents, 0)[numbers] > lengths)[:1].tolist():
            raise FormatError(
                f"{self.place(layout.records[index])}: the interval ends at position "
                f"{self.extents[numbers[index]]}, but the record has only {lengths[index]}. "
                "Are the labels for another version of the sequence?"
            )
        numbers[numbers == ABSENT] = len(self.records)
        edges, codes, _, offsets = self.covered
        origins = offsets[numbers]
        first = edges.searchsorted(origins)
        counts = edges.searchsorted(np.minimum(origins + lengths, offsets[numbers + 1])) - first
        taken = np.arange(counts.sum()) + np.repeat(first - counts.cumsum() + counts, counts)
        starts = edges[taken] + np.repeat(layout.offsets[:-1] - origins, counts)
        return Runs(np.append(starts, layout.offsets[-1]), codes[taken], self.names, layout.offsets)

    def _uncovered_error(self, layout: Layout, position: int) -> FormatError:
        record = layout.records[layout.record_at(position)]
        if record not in self.records:
            return self._absent_error(record, "name the label of uncovered positions with --background")
        return FormatError(
            f"{self.source}, {layout.place(position)}: no interval covers this position. Name the label of "
            "such positions with --background LABEL, or leave them unknown with --background '?'"
        )


def collect_intervals(
    intervals: Iterable[Interval], source: str, labels: LabelNames, background: str | None
) -> IntervalLabels:
    """Return the labels of a file's intervals, which may come in any order."""
    table, records, texts = _tabulate(intervals, source)
    if not records:
        warnings.warn(f"{source} holds no intervals", ViterbioWarning, stacklevel=1)
    matched = labels.match(
        texts,
        lambda text: f"{source}, line {table.lines[np.argmax(table.codes == texts[text])]}",
        advice="if every interval has one label, name it with --interval-label",
    )
    names = labels.names
    table = table._replace(codes=np.array([*map(names.index, matched)], np.int64)[table.codes])
    extents, last_lines = np.zeros((2, len(records)), np.int64)
    np.maximum.at(extents, table.records, table.ends)
    furthest = table.ends == extents[table.records]
    last_lines[table.records[furthest]] = table.lines[furthest]
    layout = Layout(list(records), np.cumsum([0, *(extents + 1).tolist(), 1]), np.empty((0, 2), np.int64))
    return IntervalLabels(
        source=source,
        names=names,
        background=None if background is None else names.index(background),
        records=records,
        extents=extents,
        covered=_overlay(table, layout, names, source),
        last_lines=last_lines,
    )


def _tabulate(intervals: Iterable[Interval], source: str) -> tuple[_Table, dict[str, int], dict[str, int]]:
    """Return the intervals as columns, with the numbers that stand for their records and labels."""
    cells = array("q")
    records: dict[str, int] = {}
    texts: dict[str, int] = {}
    for line, record, start, end, text, rank in intervals:
        if not 0 <= start <= end <= LAST_POSITION:
            fault = "ends before it starts" if start > end else "lies outside any sequence"
            raise FormatError(f"{source}, line {line}, record {record!r}: the interval {fault}")
        number, code = records.setdefault(record, len(records)), texts.setdefault(text, len(texts))
        cells.fromlist([line, number, start, end, code, rank])
    return _Table(*np.frombuffer(cells, np.int64).reshape(-1, len(_Table._fields)).T), records, texts


def _overlay(table: _Table, layout: Layout, names: tuple[str, ...], source: str) -> Runs:
    """Return the runs that show when the intervals of each rank are laid over those of later ranks."""
    origins = layout.offsets[table.records]
    table = table._replace(starts=table.starts + origins, ends=table.ends + origins)
    edges = sorted_union(layout.offsets, table.starts, table.ends)
    codes = np.full(len(edges) - 1, len(names), np.min_scalar_type(len(names)))
    filled = table.starts < table.ends
    for rank in np.flatnonzero(np.bincount(table.ranks[filled]))[::-1]:
        rows = np.flatnonzero(filled & (table.ranks == rank))
        rows = rows[np.argsort(table.starts[rows], kind="stable")]
        reach = np.maximum.accumulate(table.ends[rows])
        _refuse_conflicts(table, rows, reach, layout, names, source)
        # Intervals that overlap have one label, so the latest to start speaks for them all.
        latest = table.starts[rows].searchsorted(edges[:-1], "right") - 1
        inside = (latest >= 0) & (edges[:-1] < reach[latest])
        codes[inside] = table.codes[rows[latest[inside]]]
    return Runs(edges, codes, names, layout.offsets).merged()


def _refuse_conflicts(
    table: _Table, rows: Integers, reach: Integers, layout: Layout, names: Sequence[str], source: str
) -> None:
    """`rows` are in order of their starts, and `reach` is the furthest end so far."""
    clashes = (table.starts[rows[1:]] < reach[:-1]) & (np.diff(table.codes[rows]) != 0)
    for before in np.flatnonzero(clashes)[:1].tolist():
        pair = sorted([rows[reach.searchsorted(reach[before])], rows[before + 1]])
        first, second = (f"{names[table.codes[row]]!r} on line {table.lines[row]}" for row in pair)
        raise FormatError(
            f"{source}, {layout.place(int(table.starts[rows[before + 1]]))} has two labels: "
            f"{first} and {second}. Trim one of the intervals"
        )
