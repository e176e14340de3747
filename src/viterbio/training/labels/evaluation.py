"""How well predicted labels agree with true ones, by position and by segment."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import SequenceError, ViterbioError
from viterbio.model.checks import MAX_STATES
from viterbio.runtime.arrays import Integers
from viterbio.sequences.containers import as_mapping
from viterbio.sequences.labelling import UNKNOWN_LABEL, Labelling
from viterbio.sequences.layout import Runs, sorted_union
from viterbio.training.labels.runs import Labellings, as_runs

_BLOCK_SEGMENTS = 1 << 14  # Of each side. The temporaries of so many stay in the processor's cache.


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
    if (truth.codes == unknown).all():
        raise ViterbioError("no position has a true label, so there is nothing to score")
    confusion, by_segment, overlap = _compare(truth, guess)
    hits = confusion.diagonal()
    by_position = np.array([confusion.sum(axis=1), confusion.sum(axis=0)[:unknown], hits, hits])

    def scores(codes: list[int]) -> Scores:
        positions, segments, (earned, possible) = (
            table[:, codes].sum(axis=1).tolist() for table in (by_position, by_segment, overlap)
        )
        return Scores(Agreement(*positions), Agreement(*segments), _share(earned, possible))

    used = np.flatnonzero(by_position.any(axis=0)).tolist()
    by_label = {labels[code]: scores([code]) for code in used}
    return Evaluation(by_label, scores(used), confusion[np.ix_(used, [*used, unknown])])


def _paired_runs(true: Labellings, predicted: Labellings) -> tuple[Runs, Runs]:
    true, predicted = _by_record(true), _by_record(predicted)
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


def _by_record(labellings: Labellings) -> Labellings:
    """Return labellings that come with their records' names, as from `decode_records`, as a mapping."""
    labellings = as_mapping(labellings)
    if isinstance(labellings, str | Mapping | Runs) or not isinstance(labellings, Iterable):
        return labellings
    each: list[Any] = list(labellings)
    if not each or not (type(each[0]) is tuple and len(each[0]) == 2 and isinstance(each[0][1], Labelling)):
        return each
    if len(by_name := dict(each)) < len(each):
        raise ViterbioError("two labellings have one record's name")
    return by_name


def _recoded(runs: Runs, labels: list[str]) -> Runs:
    names = (*labels, UNKNOWN_LABEL)
    recode = np.array([*map(names.index, runs.names)], np.min_scalar_type(len(labels)))
    return runs._replace(codes=recode[runs.codes], names=names).merged()


def _compare(truth: Runs, guess: Runs) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """Return the confusion matrix, the counts of an `Agreement` of segments, and SOV's sum and normaliser.

    Each has a column for each of the names, of which the last is unknown.
    """
    width = len(truth.names)
    is_known = truth.codes != width - 1
    # For SOV, an unknown stretch breaks a predicted segment.
    clipped = guess.split(np.append(truth.edges[:-1][~is_known], truth.edges[1:][~is_known]))
    confusion, overlap = np.zeros((width - 1, width), np.int64), np.zeros((2, width))
    is_found = np.zeros(len(truth.codes), bool)
    is_scored, is_right = np.zeros((2, len(guess.codes)), bool)
    for starts, sizes in _pieces(truth, guess):
        true_of, guess_of = truth.at(starts), guess.at(starts)
        codes, guessed, known = truth.codes[true_of].astype(np.intp), guess.codes[guess_of], is_known[true_of]
        np.add.at(confusion.ravel(), (codes * width + guessed)[known], sizes[known])
        is_scored[guess_of[known]] = True
        agreed = np.flatnonzero(known & (codes == guessed))
        true_of, guess_of, codes = true_of[agreed], guess_of[agreed], codes[agreed]
        is_found[true_of] = is_right[guess_of] = True
        size = _sizes(truth, true_of)
        other_size = _sizes(clipped, guess_of if clipped is guess else clipped.at(starts[agreed]))
        overlap[0] += np.bincount(codes, _overlap_score(size, other_size, sizes[agreed]), width)
        overlap[1] += np.bincount(codes, size, width)
    # A true segment weighs once for each partner, and once if it has none.
    missed = np.flatnonzero(~is_found)
    overlap[1] += np.bincount(truth.codes[missed], _sizes(truth, missed), width)
    chosen = (truth.codes, guess.codes[is_scored], truth.codes[is_found], guess.codes[is_right])
    return confusion, np.array([np.bincount(codes, minlength=width) for codes in chosen]), overlap


def _pieces(truth: Runs, guess: Runs) -> Iterator[tuple[Integers, Integers]]:
    """Yield in blocks the starts and sizes of the stretches that one true and one predicted segment share."""
    cuts = sorted_union(truth.edges[::_BLOCK_SEGMENTS], guess.edges[::_BLOCK_SEGMENTS], truth.edges[-1:])
    for first, last in pairwise(cuts.tolist()):
        sides = (side.edges[slice(*side.edges.searchsorted([first, last]))] for side in (truth, guess))
        starts = sorted_union(*sides)
        yield starts, np.diff(starts, append=last)


def _sizes(runs: Runs, segments: Integers) -> Integers:
    return runs.edges[1:][segments] - runs.edges[segments]


def _overlap_score(size: Integers, other_size: Integers, shared: Integers) -> NDArray[np.float64]:
    """Return what true segments earn in SOV (Zemla et al. 1999) from overlaps with ones of their label."""
    span = size + other_size - shared
    allowance = np.minimum(np.minimum(span - shared, shared), np.minimum(size, other_size) // 2)
    return np.asarray(size * ((shared + allowance) / span))


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
