"""The probability of a sequence, summed over all paths."""

from collections.abc import Iterable

from viterbio.inference.batch import Batch, only
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike
from viterbio.inference.sums import Sums
from viterbio.kernels.rings import Floats
from viterbio.model.hmm import HMM


def log_likelihood(
    model: HMM, sequence: SequenceLike, *, labels: LabelsLike = None, threads: int | None = None
) -> float:
    """Return the natural log of the probability that the model emits the sequence; -inf if it cannot."""
    return float(log_likelihood_many(model, [sequence], labels=only(labels), threads=threads)[0])


def log_likelihood_many(
    model: HMM,
    sequences: Iterable[SequenceLike],
    *,
    labels: Iterable[LabelsLike] | None = None,
    threads: int | None = None,
) -> Floats:
    """Return the log-likelihood of each sequence."""
    sums = Sums(Batch(model, sequences, threads, labels))
    sums.run_forward()
    return sums.log_likelihoods()
