"""Data counted in bins, through which a model of long segments passes in a fraction of the time."""

import numpy as np
from numpy.typing import NDArray

from viterbio.engine.batch import Batch
from viterbio.engine.counting import expected_path_counts
from viterbio.engine.sums import Sums
from viterbio.inference.posterior import batch_posteriors
from viterbio.model.edges import Edges
from viterbio.model.hmm import HMM
from viterbio.training.counts import Counts
from viterbio.training.data import Data

_SIZES = (1024, 256, 64, 16)
_BINS_A_VISIT, _BINS_A_SEQUENCE = 8, 64


def bin_size(model: HMM, data: Data) -> int:
    """Return how many symbols a fully connected model may take as one step."""
    longest = min(
        1 / (1 - model.transitions.diagonal().min() + 1e-12) / _BINS_A_VISIT,
        data.lengths.mean() / _BINS_A_SEQUENCE,
    )
    return next((size for size in _SIZES if len(model.alphabet) / 4 <= size <= longest), 1)


def in_steps_of(model: HMM, size: float) -> HMM:
    """Return the model whose states change `size` times as often."""
    same = np.eye(len(model.states))
    moves = same + size * (model.transitions - same)
    sources, targets = np.nonzero(moves)
    return model.replace(
        edges=Edges(sources.astype(np.int32), targets.astype(np.int32), moves[sources, targets])
    )


class Binned:
    """Stands in for `Data`, with a step of the model for each bin.

    `words` are the symbols' places in a table of `n_words` emissions, or -1 where they are left out.
    """

    def __init__(self, data: Data, words: NDArray[np.intp], n_words: int, size: int) -> None:
        self._data, n_bins = data, -(-data.lengths // size)
        self._ends = n_bins.cumsum()
        padding = (self._ends - n_bins) * size - (data.lengths.cumsum() - data.lengths)
        bins = (np.arange(len(words)) + padding.repeat(data.lengths)) // size
        places = (words * self._ends[-1] + bins)[words >= 0]
        self._counts = (
            np.bincount(places, minlength=n_words * self._ends[-1]).reshape(n_words, -1).astype(float)
        )
        self._weighted = self._counts * data.weights.repeat(n_bins)

    def expected_counts(self, model: HMM) -> Counts:
        logs, weights = np.log(model.emissions.reshape(len(model.states), -1)), self._data.weights
        scores = np.einsum("sw,wn->sn", logs, self._counts).T.copy()
        sums = Sums(batch := Batch(model, np.split(scores, self._ends[:-1]), self._data.threads))
        used = expected_path_counts(sums, weights)
        counts = Counts.of(batch, used, float((weights * sums.log_likelihoods()).sum()))
        posteriors = np.delete(batch_posteriors(batch, "state")[0], batch.bounds[1:] - 1, axis=0)
        emitted = np.einsum("sn,wn->sw", posteriors.T.copy(), self._weighted)
        emitted = emitted.reshape(len(logs), -1, len(model.alphabet))
        counts.emission_table[:, -emitted.shape[1] :] = emitted
        return counts
