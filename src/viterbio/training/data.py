"""A training or validation set, encoded once and then passed through one model after another."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from viterbio.errors import ViterbioError
from viterbio.inference.batch import Batch
from viterbio.inference.encoding import SequenceLike
from viterbio.inference.label_encoding import LabelsLike
from viterbio.inference.path_probability import follow_paths
from viterbio.inference.plan import Indices, lengths_of
from viterbio.inference.sums import Sums
from viterbio.inference.usage import best_path_usage, expected_usage, usage_within
from viterbio.kernels.rings import Floats
from viterbio.model.hmm import HMM
from viterbio.training.counts import Counts


class Data:
    """Scores and counts are summed over the sequences, each times its weight."""

    def __init__(
        self,
        model: HMM,
        sequences: Iterable[SequenceLike],
        labels: Iterable[LabelsLike] | None = None,
        weights: ArrayLike | None = None,
        threads: int | None = None,
    ) -> None:
        self.batch = Batch(model, sequences, threads, labels)
        self.weights = np.ones(len(self.batch)) if weights is None else _checked(weights, len(self.batch))
        self.n_symbols = self.total(np.diff(self.batch.bounds) - 1.0)
        self.labelled = len(self.batch.labels) > 0

    def log_likelihood(self, model: HMM, labelled: bool = True) -> float:
        sums = Sums(self.batch.under(model, labelled))
        sums.run_forward()
        sums.require_possible()
        return self.total(sums.log_likelihoods())

    def expected_counts(self, model: HMM, labelled: bool = True) -> Counts:
        sums = Sums(self.batch.under(model, labelled))
        return Counts.of(sums.batch, expected_usage(sums, self.weights), self.total(sums.log_likelihoods()))

    def best_path_counts(self, model: HMM) -> Counts:
        batch = self.batch.under(model)
        usage, log_probs = best_path_usage(batch, self.weights)
        return Counts.of(batch, usage, self.total(log_probs))

    def path_counts(self, paths: Iterable[SequenceLike]) -> Counts:
        usage = follow_paths(self.batch, paths, self.weights)
        return Counts.of(self.batch, usage, usage.log_prob(self.batch) + self.total(self.batch.log_offsets))

    def total(self, by_sequence: Floats) -> float:
        return float((self.weights * by_sequence).sum())  # Not `@`, whose result depends on BLAS threads.


class Epoch:
    """One pass over the data in mini-batches of windows.

    Where a long sequence is cut, each mini-batch starts from the columns of the model that began the pass.
    """

    def __init__(self, data: Data, model: HMM, labelled: bool = True) -> None:
        self._data, self._labelled = data, labelled
        self._sums = Sums(data.batch.under(model, labelled))
        self._sums.settle()
        self.log_likelihood = data.total(self._sums.log_likelihoods())

    def shuffle(self, batch_size: int, rng: np.random.Generator) -> Iterator[Indices]:
        """Yield each window once, in mini-batches of like size."""
        lengths = lengths_of(self._sums.plan.windows)
        count = min(max(round(lengths.sum() / batch_size), 1), len(lengths))
        return map(np.sort, np.array_split(rng.permutation(len(lengths)), count))

    def counts(self, model: HMM, chosen: Indices) -> Counts:
        """Return the expected counts in a mini-batch, scaled up to stand for all the data."""
        sums, windows = self._sums, self._sums.plan.windows
        sums.batch = self._data.batch.under(model, self._labelled)
        usage = usage_within(sums, windows[chosen], self._data.weights)
        return Counts.of(sums.batch, usage, np.nan) * (len(windows) / len(chosen))


def _checked(weights: ArrayLike, count: int) -> Floats:
    try:
        values = np.array(weights, np.float64)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if values.shape != (count,) or not ((values >= 0) & (values < np.inf)).all():
        raise ViterbioError(f"weights must be {count:,} finite numbers, one for each sequence, none negative")
    return values
