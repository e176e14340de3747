"""The two halves of a round of training, and training on paths that are known."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike
from viterbio.model.hmm import HMM
from viterbio.parallel import Executor
from viterbio.training.counts import Counts
from viterbio.training.data import Data
from viterbio.training.parameters import Parameters
from viterbio.training.task import check_amount


def expected_counts(
    model: HMM,
    sequences: Iterable[SequenceLike],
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
    parameters = Parameters(model)
    return parameters.model(parameters.normalise(parameters.gather(counts) + pseudocount, parameters.values))


def estimate(
    model: HMM,
    sequences: Iterable[SequenceLike],
    paths: Iterable[SequenceLike],
    pseudocount: float = 0,
    *,
    weights: ArrayLike | None = None,
    threads: int | None = None,
) -> HMM:
    """Return the model with the frequencies along `paths`: for each sequence, its full path of states."""
    counts = Data(model, sequences, None, weights, threads, whole=True).path_counts(paths)
    return reestimate(model, counts, pseudocount)
