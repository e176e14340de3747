"""The probability of each state or label at each position, given the whole sequence."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio import parallel
from viterbio.errors import ViterbioError
from viterbio.inference.batch import Batch, only
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike
from viterbio.inference.plan import lengths_of, longest_first
from viterbio.inference.results import Many
from viterbio.inference.sums import Sums
from viterbio.kernels.layout import LANES, START, STOP, Windows
from viterbio.kernels.rings import Floats
from viterbio.kernels.scores import round_to_levels
from viterbio.model.hmm import HMM

By: TypeAlias = Literal["state", "label"]

LEVELS = 255

_BLOCK_CELLS = 1 << 21


def posteriors(
    model: HMM,
    sequence: SequenceLike,
    *,
    labels: LabelsLike = None,
    by: By = "state",
    threads: int | None = None,
) -> Floats:
    """Return (length, states) probabilities, or by "label" a column for each of `model.label_names`."""
    return posteriors_many(model, [sequence], labels=only(labels), by=by, threads=threads)[0]


def posteriors_many(
    model: HMM,
    sequences: Iterable[SequenceLike],
    *,
    labels: Iterable[LabelsLike] | None = None,
    by: By = "state",
    threads: int | None = None,
) -> Many[Floats]:
    """Return the posteriors of each sequence."""
    batch = Batch(model, sequences, threads, labels)
    return Many(batch_posteriors(batch, by), batch.bounds, lambda _, part: part)


def batch_posteriors(batch: Batch, by: By) -> Floats:
    slot_columns, n_columns = _columns(batch, by)
    sums, result = Sums(batch), np.empty((len(batch.codes), n_columns))
    sums.smooth_all(
        lambda windows: sums.write_posteriors(windows, slot_columns, result, windows[:, START].copy())
    )
    return result


def label_levels(batch: Batch, label: int) -> NDArray[np.uint8]:
    """Return one label's posterior at each position of the batch, from 0 to `LEVELS`: a byte a symbol."""
    sums, levels = Sums(batch), np.empty(len(batch.codes), np.uint8)
    slot_columns = (batch.tables.slot_labels != label).astype(np.uint32)

    def work(windows: Windows) -> Floats:
        column = np.empty((lengths_of(windows).sum(), 1))
        gains = sums.write_posteriors(windows, slot_columns, column, None)
        round_to_levels(column, windows, LEVELS, levels)
        return gains

    sums.smooth_all(work)
    return levels


def iter_posteriors(
    model: HMM,
    sequences: Iterable[SequenceLike],
    *,
    labels: Iterable[LabelsLike] | None = None,
    by: By = "label",
    bin_size: int = 1,
    threads: int | None = None,
) -> Iterator[tuple[int, int, Floats]]:
    """Yield (sequence index, first bin, block) in order, in memory that does not grow with length × states.

    A block has a row for each bin: the mean over `bin_size` positions, or fewer at the end of a sequence.
    """
    if bin_size < 1:
        raise ViterbioError(f"bin_size must be at least 1, not {bin_size}")
    batch = Batch(model, sequences, threads, labels)
    slot_columns, n_columns = _columns(batch, by)
    sums = Sums(batch)
    sums.settle()

    def work(windows: Windows) -> _Bins:
        origin, ordered = windows[0, START], longest_first(windows)
        rows = np.empty((windows[-1, STOP] - origin, n_columns))
        sums.write_posteriors(ordered, slot_columns, rows, ordered[:, START] - origin)
        return _Bins.of(rows, origin, batch.bounds, bin_size)

    unfinished = 0.0  # The part of a bin that the last block ended in.
    for bins in parallel.spread(work, _in_order(sums.plan.windows, n_columns), threads):
        means = bins.means
        means[:1] += unfinished
        means, unfinished = (means[:-1], means[-1]) if bins.ends_inside_a_bin else (means, 0.0)
        for index, first_bin, first_row, count in bins.parts:
            if len(block := means[first_row : first_row + count]):
                yield index, first_bin, block


class _Bins(NamedTuple):
    """What a stretch of a batch adds to the means of the bins that it touches."""

    means: Floats
    parts: list[
        list[int]
    ]  # For each sequence: its index, first bin, first row in `means`, and number of rows.
    ends_inside_a_bin: bool

    @classmethod
    def of(cls, rows: Floats, origin: int, bounds: NDArray[np.int64], size: int) -> "_Bins":
        stop = origin + len(rows)
        indices = np.arange(np.searchsorted(bounds, origin, "right") - 1, np.searchsorted(bounds, stop))
        starts, lengths = bounds[indices], bounds[indices + 1] - bounds[indices] - 1
        first, last = np.maximum(origin - starts, 0), np.minimum(stop - starts, lengths)
        counts = np.where(first < last, (last - 1) // size + 1 - first // size, 0)
        first_rows = first + starts - origin if size == 1 else np.cumsum(counts) - counts
        if size > 1:
            offsets = (np.arange(counts.sum()) + np.repeat(first // size - first_rows, counts)) * size
            # A terminator's row is zero, so the bin before it may take it in.
            rows = np.add.reduceat(rows, np.maximum(np.repeat(starts - origin, counts) + offsets, 0))
            rows /= np.minimum(size, np.repeat(lengths, counts) - offsets)[:, None]
        parts = np.column_stack([indices, first // size, first_rows, counts]).tolist()
        return cls(rows, parts, bool(last[-1] < lengths[-1] and last[-1] % size))


def _columns(batch: Batch, by: By) -> tuple[NDArray[np.uint32], int]:
    """Return each emitting slot's column, and how many there are. The boundary gets the one after them."""
    if by == "state":
        return batch.tables.slot_states[: batch.tables.n_emitting], len(batch.model.states)
    if by == "label":
        return batch.tables.slot_labels, len(batch.model.label_names)
    raise ViterbioError(f"by must be 'state' or 'label', not {by!r}")


def _in_order(windows: Windows, n_columns: int) -> list[Windows]:
    """Split windows into runs of neighbours, in whole groups."""
    windows = windows[np.argsort(windows[:, START])]
    blocks = (np.cumsum(lengths_of(windows)) * n_columns // _BLOCK_CELLS)[::LANES]
    firsts = np.flatnonzero(np.diff(blocks, prepend=-1)) * LANES
    return [windows[first:last] for first, last in pairwise([*firsts.tolist(), len(windows)])]
