"""The probability of each state or label at each position, given the whole sequence."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio import parallel
from viterbio.errors import ViterbioError
from viterbio.inference.batch import Batch
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.plan import lengths_of, longest_first
from viterbio.inference.sums import Sums
from viterbio.kernels.layout import LANES, SEQUENCE, START, STOP, Windows
from viterbio.kernels.rings import Floats
from viterbio.model.hmm import HMM

By: TypeAlias = Literal["state", "label"]

_BLOCK_CELLS = 1 << 21


def posteriors(model: HMM, sequence: SequenceLike, *, by: By = "state", threads: int | None = None) -> Floats:
    """Return (length, states) probabilities, or with `by="label"` one column for each of `model.label_names`."""
    return posteriors_many(model, [sequence], by=by, threads=threads)[0]


def posteriors_many(
    model: HMM, sequences: Iterable[SequenceLike], *, by: By = "state", threads: int | None = None
) -> list[Floats]:
    """Return the posteriors of each sequence."""
    batch = Batch(model, sequences, threads)
    slot_columns, n_columns = _columns(batch, by)
    sums, result = Sums(batch), np.empty((len(batch.codes), n_columns))
    sums.smooth_all(lambda windows: sums.write_posteriors(windows, slot_columns, result, windows[:, START].copy()))
    return batch.split(result)


def iter_posteriors(
    model: HMM, sequences: Iterable[SequenceLike], *, by: By = "label", bin_size: int = 1, threads: int | None = None
) -> Iterator[tuple[int, int, Floats]]:
    """Yield (sequence index, first bin, block) in order, in memory that does not grow with length × states.

    A block has one row for each bin: the mean posteriors of `bin_size` positions, or of fewer at a sequence's end.
    """
    if bin_size < 1:
        raise ViterbioError(f"bin_size must be at least 1, not {bin_size}")
    batch = Batch(model, sequences, threads)
    slot_columns, n_columns = _columns(batch, by)
    sums = Sums(batch)
    sums.settle()

    def bin_totals(windows: Windows) -> list[tuple[int, int, int, Floats]]:
        origin, ordered = windows[0, START], longest_first(windows)
        rows = np.empty((windows[-1, STOP] - origin, n_columns))
        sums.write_posteriors(ordered, slot_columns, rows, ordered[:, START] - origin)
        pieces = []
        for start, stop, index in windows[:, [START, STOP, SEQUENCE]].tolist():
            first, end = batch.bounds[index : index + 2].tolist()
            totals = rows[start - origin : min(stop, end - 1) - origin]
            if len(totals):
                start, stop = start - first, start - first + len(totals)
                if bin_size > 1:
                    totals = np.add.reduceat(totals, np.arange(-(start % bin_size), len(totals), bin_size).clip(0))
                pieces.append((index, start // bin_size, stop, totals))
        return pieces

    unfinished = 0.0  # The total of a bin that the last window ended in.
    for pieces in parallel.spread(bin_totals, _in_order(sums.plan.windows, n_columns), threads):
        for index, first_bin, stop, totals in pieces:
            if bin_size > 1:
                totals[0] += unfinished
                unfinished, short = 0.0, stop % bin_size
                if short and stop < batch.bounds[index + 1] - batch.bounds[index] - 1:
                    totals, unfinished = totals[:-1], totals[-1]
                elif short:
                    totals[-1] *= bin_size / short
                totals /= bin_size
            if len(totals):
                yield index, first_bin, totals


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
