"""What labelled examples say about the shape of a model: its labels, their lengths and their order."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import SequenceError, ViterbioError
from viterbio.runtime.arrays import Integers
from viterbio.sequences.labelling import UNKNOWN_LABEL
from viterbio.sequences.layout import Runs


class Outline(NamedTuple):
    """Weights of starting in each label and of moving from one to another, and each one's mean length.

    `whole_segments` is (segments, 3): the label before, of and after each segment whose ends are both seen.
    """

    starts: NDArray[np.float64]
    moves: NDArray[np.float64]
    mean_lengths: NDArray[np.float64]
    whole_segments: Integers

    def exits(self, label: int, after: int | None) -> NDArray[np.float64]:
        """Return the weight of each label that may follow `label`, or follow it `after` another."""
        if after is not None:
            before, own, following = self.whole_segments.T
            if len(seen := following[(before == after) & (own == label)]):
                return np.bincount(seen, minlength=len(self.moves)).astype(np.float64)
        return np.array(self.moves[label])


def labels_used(runs: Runs, source: str = "the examples") -> list[str]:
    """Return the known labels that occur, in the order of `runs.names`. There must be one."""
    used = [runs.names[code] for code in np.flatnonzero(np.bincount(runs.codes))]
    if set(used) <= {UNKNOWN_LABEL}:
        raise ViterbioError(f"no position of {source} has a label")
    return [label for label in used if label != UNKNOWN_LABEL]


def outline_examples(runs: Runs, labels: Sequence[str], min_lengths: Mapping[str, int]) -> Outline:
    """Count in `runs`, whose known labels are `labels`. Refuse a whole segment below its minimum length."""
    n, sizes = len(labels), np.diff(runs.edges)
    recode = [labels.index(name) if name in labels else n for name in runs.names]
    codes = np.array(recode, np.min_scalar_type(n))[runs.codes]
    is_first = np.zeros(len(runs.edges), bool)
    is_first[runs.edges.searchsorted(runs.offsets)] = True
    known = codes < n
    # A segment beside an end or an unknown stretch may be a part of a longer one.
    joined = ~is_first[1:-1] & known[:-1] & known[1:]
    whole = np.append(False, joined) & np.append(joined, False)
    minima = np.array([*(min_lengths.get(label, 1) for label in labels), 1])
    for run in np.flatnonzero(whole & (sizes < minima[codes]))[:1].tolist():
        record = int(runs.offsets.searchsorted(runs.edges[run], "right")) - 1
        code = codes[run]
        shortest = sizes[whole & (codes == code)].min()
        raise SequenceError(
            f"this segment of {labels[code]!r} has length {sizes[run]}, so a model with a minimum of "
            f"{minima[code]} cannot train on it. The shortest has length {shortest}",
            int(runs.edges[run] - runs.offsets[record]),
            record,
        )
    moves = np.zeros((n, n))
    np.add.at(moves, (codes[:-1][joined], codes[1:][joined]), 1.0)
    _bridge_unknown(moves, codes, runs)
    starts = np.bincount(codes[is_first[:-1]], minlength=n + 1)[:n].astype(np.float64) + 1
    totals = np.zeros(n + 1, np.int64)
    np.add.at(totals, codes, sizes)
    triples = np.column_stack([side[whole[1:-1]] for side in (codes[:-2], codes[1:-1], codes[2:])])
    return Outline(starts, moves, totals[:n] / moves.sum(axis=1).clip(1), triples)


def _bridge_unknown(moves: NDArray[np.float64], codes: Integers, runs: Runs) -> None:
    """Allow a move between labels on either side of an unknown stretch, unless seen moves join them."""
    reaches = (moves > 0) | np.eye(len(moves), dtype=bool)
    for middle in range(len(moves)):
        reaches |= reaches[:, [middle]] & reaches[middle]
    known = codes < len(moves)
    # Leave out a stretch before the first label, so that the rest alternate: a label ends, a label starts.
    changes = np.flatnonzero(known[:-1] != known[1:])[int(not known[0]) :]
    after = changes[1::2] + 1
    before = changes[::2][: len(after)]
    records = runs.offsets.searchsorted(runs.edges[[before, after]], "right")
    apart = (records[0] == records[1]) & ~reaches[codes[before], codes[after]]
    np.add.at(moves, (codes[before[apart]], codes[after[apart]]), 1.0)
