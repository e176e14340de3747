"""The probability of a sequence, summed over all paths."""

from collections.abc import Iterable

import numpy as np

from viterbio.inference.batch import Batch, only
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike
from viterbio.inference.parcels import in_parcels
from viterbio.inference.sums import Sums
from viterbio.kernels.rings import Floats
from viterbio.model.hmm import HMM
from viterbio.parallel import Executor


def log_likelihood(
    model: HMM,
    sequence: SequenceLike,
    *,
    labels: LabelsLike = None,
    threads: int | None = None,
    executor: Executor = None,
) -> float:
    """Return the natural log of the probability that the model emits the sequence; -inf if it cannot."""
    return float(
        log_likelihood_many(model, [sequence], labels=only(labels), threads=threads, executor=executor)[0]
    )


def log_likelihood_many(
    model: HMM,
    sequences: Iterable[SequenceLike],
    *,
    labels: Iterable[LabelsLike] | None = None,
    threads: int | None = None,
    executor: Executor = None,
) -> Floats:
    """Return the log-likelihood of each sequence."""
    parts = in_parcels(_score, model, sequences, labels, threads, executor)
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _score(batch: Batch) -> Floats:
    sums = Sums(batch)
    sums.run_forward()
    return sums.log_likelihoods()
