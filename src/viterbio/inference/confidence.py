"""How sure the model is of each segment of a labelling."""

from collections.abc import Iterable

import numpy as np

from viterbio.inference.batch import Batch, as_list, only
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike, encode_labels
from viterbio.inference.labelling import Labelling
from viterbio.inference.plan import lengths_of
from viterbio.inference.results import Many
from viterbio.inference.state_path import StatePath
from viterbio.inference.sums import Sums
from viterbio.kernels.confidence import sum_runs
from viterbio.kernels.layout import FIRST_CUT, START, Codes, Windows
from viterbio.kernels.rings import Floats
from viterbio.model.hmm import HMM


def segment_confidence(
    model: HMM,
    sequence: SequenceLike,
    labelling: LabelsLike,
    *,
    labels: LabelsLike = None,
    threads: int | None = None,
) -> Floats:
    """Return, for each of `labelling.segments()`, the mean posterior of its label; NaN if that is "?".

    `labelling` is a `Labelling`, a `StatePath` or a label for each position.
    """
    return segment_confidence_many(model, [sequence], [labelling], labels=only(labels), threads=threads)[0]


def segment_confidence_many(
    model: HMM,
    sequences: Iterable[SequenceLike],
    labellings: Iterable[LabelsLike] | Labelling,
    *,
    labels: Iterable[LabelsLike] | None = None,
    threads: int | None = None,
) -> Many[Floats]:
    """Return the confidences of each sequence, given a labelling for each or one for all, end to end."""
    batch = Batch(model, sequences, threads, labels)
    codes, n_labels = _label_codes(batch, labellings), len(model.label_names)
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
    return Many(means, edges.searchsorted(batch.bounds), lambda _, part: part)


def _label_codes(batch: Batch, labellings: Iterable[LabelsLike] | Labelling) -> Codes:
    """Return a label code for each position of the batch. Unknown labels and terminators have their own."""
    model = batch.model
    if isinstance(labellings, Many) and len(batch) > 1 and np.array_equal(labellings.bounds, batch.bounds):
        labellings = _joined(labellings)
    if isinstance(labellings, Labelling):
        whole = np.array([0, len(batch.codes) - len(batch) + 1])
        codes = encode_labels(model, [labellings], whole, batch.threads)
        ends = batch.bounds[1:] - np.arange(1, len(batch) + 1)
        return codes if len(batch) == 1 else np.insert(codes[:-1], ends, codes[-1])
    given = [
        one.labelling() if isinstance(one, StatePath) else one for one in as_list(labellings, "labellings")
    ]
    return encode_labels(model, given, batch.bounds, batch.threads)


def _joined(results: Many[LabelsLike]) -> Many[LabelsLike] | Labelling:
    """Return what a decoder gave for many sequences as one labelling, without making an object for each."""
    first = results[0]
    if isinstance(first, StatePath):
        return StatePath(first.model, results.joined(), 0.0).labelling()
    return Labelling(results.joined(), first.names) if isinstance(first, Labelling) else results
