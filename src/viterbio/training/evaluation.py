"""How well predicted labels agree with true ones, by position and by segment."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import SequenceError, ViterbioError
from viterbio.formats.layout import Runs
from viterbio.formats.rows import Integers
from viterbio.inference.labelling import UNKNOWN_LABEL
from viterbio.model.checks import MAX_STATES
from viterbio.training.label_runs import Labellings, as_runs


@dataclass(frozen=True)
class Agreement:
    """How many positions or segments are `true` and `predicted`, and how many of each the other confirms.

    A share of nothing is NaN.
    """

    true: int
    predicted: int
    found: int
    right: int

    @property
    def precision(self) -> float:
        return _share(self.right, self.predicted)

    @property
    def recall(self) -> float:
        return _share(self.found, self.true)

    @property
    def f1(self) -> float:
        return 2 / (1 / self.precision + 1 / self.recall) if self.right else 0.0


@dataclass(frozen=True)
class Scores:
    """The figures for one label, or for all pooled. `sov` is the segment overlap SOV'99, from 0 to 1."""

    positions: Agreement
    segments: Agreement
    sov: float


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`confusion` counts positions, with a row for each true label of `by_label`.

    It has a column for each predicted label, and a last one for positions predicted as unknown.
    """

    by_label: Mapping[str, Scores]
    overall: Scores
    confusion: NDArray[np.int64]

    @property
    def accuracy(self) -> float:
        """The share of positions with a true label that got it."""
        return self.overall.positions.recall


def evaluate(true: Labellings, predicted: Labellings) -> Evaluation:
    """Compare predicted labels with true ones, wherever those are known.

    Each holds a `Labelling`, a str or a list of names for each sequence. Two mappings are paired by key, and
    lists by order. A segment is confirmed if it shares a position with one of its label on the other side.
    """
    truth, guess = _paired_runs(true, predicted)
    labels = sorted({*truth.names, *guess.names} - {UNKNOWN_LABEL})
    unknown = len(labels)
    if unknown > MAX_STATES:  # The confusion matrix grows with the square.
        raise ViterbioError(f"there are {unknown:,} different labels, and the limit is {MAX_STATES:,}")
    truth, guess = _recoded(truth, labels), _recoded(guess, labels)

    # A piece is where one true segment meets one predicted segment.
    pieces = truth.split(guess.edges)
    starts, sizes, known = pieces.edges[:-1], np.diff(pieces.edges), pieces.codes != unknown
    if not known.any():
        raise ViterbioError("no position has a true label, so there is nothing to score")
    true_of, guess_of = _segments_at(truth, starts), _segments_at(guess, starts)
    guessed = guess.codes[guess_of]
    agreed = known & (pieces.codes == guessed)

    cells = pieces.codes[known].astype(np.intp) * (unknown + 1) + guessed[known]
    confusion = (
        np.bincount(cells, sizes[known], unknown * (unknown + 1)).astype(np.int64).reshape(unknown, -1)
    )
    hits = confusion.diagonal()
    by_position = np.array([confusion.sum(axis=1), confusion.sum(axis=0)[:unknown], hits, hits])
    chosen = [
        (truth, true_of[known]),
        (guess, guess_of[known]),
        (truth, true_of[agreed]),
        (guess, guess_of[agreed]),
    ]
    by_segment = np.array([_count_segments(runs, segments)[:unknown] for runs, segments in chosen])
    clipped = pieces._replace(codes=np.where(known, guessed, unknown)).merged()
    overlap = _segment_overlap(truth, clipped, starts[agreed], sizes[agreed])[:, :unknown]

    def scores(codes: list[int]) -> Scores:
        positions, segments, (earned, possible) = (
            table[:, codes].sum(axis=1).tolist() for table in (by_position, by_segment, overlap)
        )
        return Scores(Agreement(*positions), Agreement(*segments), _share(earned, possible))

    used = np.flatnonzero(by_position.any(axis=0)).tolist()
    by_label = {labels[code]: scores([code]) for code in used}
    return Evaluation(by_label, scores(used), confusion[np.ix_(used, [*used, unknown])])


def _paired_runs(true: Labellings, predicted: Labellings) -> tuple[Runs, Runs]:
    records = list(true) if isinstance(true, Mapping) else None
    if records is not None and isinstance(predicted, Mapping):
        for record in (*records, *predicted):
            if record not in true or record not in predicted:
                raise ViterbioError(
                    f"record {record!r} has no {'predicted' if record in true else 'true'} labels"
                )
        predicted = [predicted[record] for record in records]
    truth, guess = as_runs(true), as_runs(predicted)
    lengths, guessed = np.diff(truth.offsets), np.diff(guess.offsets)
    if len(lengths) != len(guessed):
        raise ViterbioError(
            f"{len(lengths):,} sequences have true labels, but {len(guessed):,} predicted ones"
        )
    for index in np.flatnonzero(lengths != guessed)[:1].tolist():
        error = SequenceError(
            f"there are {lengths[index]:,} true labels, but {guessed[index]:,} predicted", None, index
        )
        raise ViterbioError(error.describe(f"record {records[index]!r}")) if records else error
    return truth, guess


def _recoded(runs: Runs, labels: list[str]) -> Runs:
    names = (*labels, UNKNOWN_LABEL)
    recode = np.array([*map(names.index, runs.names)], np.min_scalar_type(len(labels)))
    return runs._replace(codes=recode[runs.codes], names=names).merged()


def _segments_at(runs: Runs, positions: Integers) -> Integers:
    return runs.edges.searchsorted(positions, "right") - 1


def _count_segments(runs: Runs, segments: Integers) -> Integers:
    """Return, by label, how many distinct segments there are among the sorted `segments`."""
    distinct = segments[np.diff(segments, prepend=-1) > 0]
    return np.bincount(runs.codes[distinct], minlength=len(runs.names))


def _segment_overlap(truth: Runs, guess: Runs, starts: Integers, shared: Integers) -> NDArray[np.float64]:
    """Return (2, labels): the sum and the normaliser of SOV (Zemla et al. 1999).

    `starts` and `shared` give the place and size of each overlap between two segments of one label.
    """
    true_of, true_sizes = _segments_at(truth, starts), np.diff(truth.edges)
    size, other_size = true_sizes[true_of], np.diff(guess.edges)[_segments_at(guess, starts)]
    span = size + other_size - shared
    allowance = np.minimum.reduce([span - shared, shared, size // 2, other_size // 2])
    earned = np.bincount(truth.codes[true_of], size * ((shared + allowance) / span), len(truth.names))
    # A true segment weighs once for each partner, and once if it has none.
    weights = true_sizes * np.bincount(true_of, minlength=len(true_sizes)).clip(1)
    return np.array([earned, np.bincount(truth.codes, weights, len(truth.names))])


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
