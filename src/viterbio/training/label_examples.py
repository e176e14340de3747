"""What labelled examples say about the shape of a model: its labels, their lengths and their order."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import SequenceError, ViterbioError
from viterbio.formats.layout import Runs
from viterbio.inference.labelling import UNKNOWN_LABEL


class Outline(NamedTuple):
    """Weights of starting in each label and of moving from one to another, and each one's mean length.

    `whole_segments` is (segments, 3): the label before, of and after each segment whose ends are both seen.
    """

    starts: NDArray[np.float64]
    moves: NDArray[np.float64]
    mean_lengths: NDArray[np.float64]
    whole_segments: NDArray[np.int64]

    def exits(self, label: int, after: int | None) -> NDArray[np.float64]:
        """Return the weight of each label that may follow `label`, or follow it `after` another."""
        if after is not None:
            before, own, following = self.whole_segments.T
            if len(seen := following[(before == after) & (own == label)]):
                return np.bincount(seen, minlength=len(self.moves)).astype(np.float64)
        return np.array(self.moves[label])


def labels_used(runs: Runs) -> list[str]:
    """Return the known labels that occur, in the order of `runs.names`."""
    used = [runs.names[code] for code in np.flatnonzero(np.bincount(runs.codes))]
    if set(used) <= {UNKNOWN_LABEL}:
        raise ViterbioError("no position of the examples has a label")
    return [label for label in used if label != UNKNOWN_LABEL]


def outline_examples(runs: Runs, labels: Sequence[str], min_lengths: Mapping[str, int]) -> Outline:
    """Count in `runs`, whose known labels are `labels`. Refuse a whole segment below its minimum length."""
    n, sizes = len(labels), np.diff(runs.edges)
    codes = np.array([labels.index(name) if name in labels else n for name in runs.names])[runs.codes]
    records = runs.offsets.searchsorted(runs.edges[:-1], "right") - 1
    known = codes < n
    # A segment beside an end or an unknown stretch may be a part of a longer one.
    joined = (records[:-1] == records[1:]) & known[:-1] & known[1:]
    whole = np.append(False, joined) & np.append(joined, False)
    minima = np.array([*(min_lengths.get(label, 1) for label in labels), 1])
    for run in np.flatnonzero(whole & (sizes < minima[codes]))[:1].tolist():
        code = codes[run]
        shortest = sizes[whole & (codes == code)].min()
        raise SequenceError(
            f"this segment of {labels[code]!r} has length {sizes[run]}, so a model with a minimum of "
            f"{minima[code]} cannot train on it. The shortest has length {shortest}",
            int(runs.edges[run] - runs.offsets[records[run]]),
            int(records[run]),
        )
    moves = np.zeros((n, n))
    np.add.at(moves, (codes[:-1][joined], codes[1:][joined]), 1)
    _bridge_unknown(moves, codes[known], records[known])
    first = np.diff(records, prepend=-1) > 0
    starts = np.bincount(codes[first], minlength=n + 1)[:n].astype(np.float64) + 1
    mean_lengths = np.bincount(codes, sizes)[:n] / moves.sum(axis=1).clip(1)
    return Outline(starts, moves, mean_lengths, codes[np.flatnonzero(whole)[:, None] + np.arange(-1, 2)])


def _bridge_unknown(moves: NDArray[np.float64], codes: NDArray[np.int64], records: NDArray[np.intp]) -> None:
    """Allow a move between labels on either side of an unknown stretch, unless seen moves join them."""
    reaches = (moves > 0) | np.eye(len(moves), dtype=bool)
    for middle in range(len(moves)):
        reaches |= reaches[:, [middle]] & reaches[middle]
    apart = (records[:-1] == records[1:]) & ~reaches[codes[:-1], codes[1:]]
    np.add.at(moves, (codes[:-1][apart], codes[1:][apart]), 1)
