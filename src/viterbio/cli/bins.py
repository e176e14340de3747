"""From the engine's blocks of binned posteriors to intervals of records."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.cli.batches import Batch
from viterbio.cli.gaps import cut_gaps
from viterbio.formats.rows import Intervals

GROUP_CELLS = 1 << 17  # The blocks of short records are pooled to about this size before they are formatted.

_Block: TypeAlias = tuple[int, int, NDArray[np.float64]]


def locate_bins(
    batch: Batch, blocks: Iterable[_Block], bin_size: int
) -> Iterator[tuple[Intervals, NDArray[np.float64]]]:
    """Yield intervals, with assembly gaps cut out, and their rows, for the blocks of `iter_posteriors`."""
    for group in _groups(blocks):
        records, first_bins, tables = zip(*group, strict=True)
        counts = np.array([len(table) for table in tables])
        record_of_row = np.repeat(records, counts)
        bins = np.arange(counts.sum()) + np.repeat(first_bins - counts.cumsum() + counts, counts)
        starts = batch.offsets[record_of_row] + bins * bin_size
        ends = np.minimum(starts + bin_size, batch.offsets[record_of_row + 1])
        starts, ends, rows = cut_gaps(starts, ends, batch.gaps)
        yield batch.locate(starts, ends), np.concatenate(tables).take(rows, axis=0)


def _groups(blocks: Iterable[_Block]) -> Iterator[list[_Block]]:
    group: list[_Block] = []
    cells = 0
    for block in blocks:
        group.append(block)
        cells += block[2].size
        if cells >= GROUP_CELLS:
            yield group
            group, cells = [], 0
    if group:
        yield group
