"""How sure the model is of each segment of a labelling."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from viterbio.inference.batch import Batch, as_labels, only
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike, encode_labels
from viterbio.inference.labelling import Labelling
from viterbio.inference.parcels import on_parcels, parcels
from viterbio.inference.plan import lengths_of
from viterbio.inference.results import Many, Part, as_is, joined_bounds
from viterbio.inference.state_path import StatePath
from viterbio.inference.sums import Sums
from viterbio.kernels.confidence import sum_runs
from viterbio.kernels.layout import FIRST_CUT, START, Codes, Windows
from viterbio.kernels.rings import Floats
from viterbio.model.hmm import HMM
from viterbio.parallel import Executor


def segment_confidence(
    model: HMM,
    sequence: SequenceLike,
    labelling: LabelsLike,
    *,
    labels: LabelsLike = None,
    threads: int | None = None,
    executor: Executor = None,
) -> Floats:
    """Return, for each of `labelling.segments()`, the mean posterior of its label; NaN if that is "?".

    `labelling` is a `Labelling`, a `StatePath` or a label for each position.
    """
    return segment_confidence_many(
        model, [sequence], [labelling], labels=only(labels), threads=threads, executor=executor
    )[0]


def segment_confidence_many(
    model: HMM,
    sequences: Iterable[SequenceLike],
    labellings: Iterable[LabelsLike] | Labelling,
    *,
    labels: Iterable[LabelsLike] | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> Many[Floats]:
    """Return the confidences of each sequence, given a labelling for each or one for all, end to end."""
    batches = list(parcels(model, sequences, labels, threads))
    bounds = joined_bounds(batch.bounds for batch in batches)
    codes = _label_codes(model, bounds, labellings, threads)
    tasks = [(batch, codes[bounds[batch.first] :][: len(batch.codes)]) for batch in batches]
    return Many(list(on_parcels(_run_means, model, tasks, threads, executor)))


def _run_means(batch: Batch, codes: Codes) -> Part[Floats]:
    n_labels = len(batch.model.label_names)
    is_edge = np.ones(len(codes) + 1, bool)
    np.not_equal(codes[1:], codes[:-1], out=is_edge[1:-1])
    is_edge[batch.bounds] = True  # Each terminator is a run, and becomes the spare row that `Many` expects.
    edges = np.flatnonzero(is_edge)
    del is_edge

    sums = Sums(batch)
    means, carried = np.empty(len(edges) - 1), np.zeros(FIRST_CUT + sums.plan.n_cuts)

    def work(windows: Windows) -> Floats:
        posteriors = np.empty((lengths_of(windows).sum(), n_labels))
        gains = sums.write_posteriors(windows, batch.tables.slot_labels, posteriors, None)
        sum_runs(posteriors, windows, codes, edges, means, carried)
        return gains

    sums.smooth_all(work)
    cuts = sums.plan.windows[sums.plan.after[FIRST_CUT:], START]
    np.add.at(means, edges.searchsorted(cuts, "right") - 1, carried[FIRST_CUT:])
    means /= np.diff(edges)
    means[codes[edges[:-1]] >= n_labels] = np.nan
    return Part(means, edges.searchsorted(batch.bounds), as_is)


def _label_codes(
    model: HMM, bounds: NDArray[np.int64], labellings: Iterable[LabelsLike] | Labelling, threads: int | None
) -> Codes:
    """Return a label code for each position in `bounds`. Unknown labels and terminators have their own."""
    count = len(bounds) - 1
    if isinstance(labellings, Many) and count > 1 and np.array_equal(labellings.bounds, bounds):
        labellings = _joined(labellings)
    if isinstance(labellings, Labelling):
        codes = encode_labels(model, [labellings], np.array([0, bounds[-1] - count + 1]), threads)
        return codes if count == 1 else np.insert(codes[:-1], bounds[1:] - np.arange(1, count + 1), codes[-1])
    return encode_labels(model, as_labels(model, labellings, "labellings"), bounds, threads)


def _joined(results: Many[LabelsLike]) -> Many[LabelsLike] | Labelling:
    """Return what a decoder gave for many sequences as one labelling, without making an object for each."""
    first = results[0]
    if isinstance(first, StatePath):
        return StatePath(first.model, results.joined(), 0.0).labelling()
    return Labelling(results.joined(), first.names) if isinstance(first, Labelling) else results
