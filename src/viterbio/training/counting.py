"""The two halves of a round of training, and training on paths that are known."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from viterbio.engine.label_encoding import LabelsLike
from viterbio.formats.sequences.given import SequencesLike
from viterbio.model.hmm import HMM
from viterbio.runtime.parallel import Executor
from viterbio.sequences.encoding import SequenceLike
from viterbio.training.counts import Counts
from viterbio.training.data import Data
from viterbio.training.job import check_amount
from viterbio.training.parameters import reestimated


def expected_counts(
    model: HMM,
    sequences: SequencesLike,
    labels: Iterable[LabelsLike] | None = None,
    *,
    weights: ArrayLike | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> Counts:
    """Return how often each parameter is used, averaged over all paths by their posterior."""
    return Data(model, sequences, labels, weights, threads, executor).expected_counts(model)


def reestimate(model: HMM, counts: Counts, pseudocount: float = 0) -> HMM:
    """Return the model whose rows are in proportion to `counts` plus `pseudocount`.

    Zeros stay zero, tied and frozen parameters are respected, and a row with no counts keeps its values.
    """
    check_amount("pseudocount", pseudocount)
    return reestimated(model, counts, pseudocount)


def estimate(
    model: HMM,
    sequences: SequencesLike,
    paths: Iterable[SequenceLike],
    pseudocount: float = 0,
    *,
    weights: ArrayLike | None = None,
    threads: int | None = None,
) -> HMM:
    """Return the model with the frequencies along `paths`: for each sequence, its full path of states."""
    counts = Data(model, sequences, None, weights, threads, whole=True).path_counts(paths)
    return reestimate(model, counts, pseudocount)
