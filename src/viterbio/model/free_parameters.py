"""Parameters as training sees them: one vector, in which tied ones count once and fixed ones not at all."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from viterbio.runtime.arrays import Floats, Indices

_LOWEST_LOGIT = -600.0  # Keeps a free parameter from underflowing to zero.

_Built = TypeVar("_Built", covariant=True)


class FreeParameters(ABC, Generic[_Built]):
    """`values` are the present ones. "Counts" are what `gather` returns: a vector that adds up over data."""

    values: Floats
    degrees_of_freedom: int

    @abstractmethod
    def build(self, values: Floats) -> _Built:
        """Return the thing that has these values."""

    @abstractmethod
    def gather(self, statistics: Floats) -> Floats:
        """Return the counts in these statistics, pooled over what is tied."""

    @abstractmethod
    def estimate(self, counts: Floats, pseudocount: float, otherwise: Floats) -> Floats:
        """Return the values that make the counts most probable, or `otherwise` where they say nothing."""

    def log_prior(self, values: Floats) -> float:
        """Return the log of the prior that a pseudocount of 1 stands for, up to a constant."""
        return 0.0

    @abstractmethod
    def token_counts(self, values: Floats) -> Floats:
        """Return the counts of about one observation for each state, whose estimate is `values`."""

    @abstractmethod
    def to_logits(self, values: Floats) -> Floats:
        """Return the values on a scale on which any vector is valid."""

    @abstractmethod
    def from_logits(self, logits: Floats) -> Floats: ...

    @abstractmethod
    def gradient(self, counts: Floats, pseudocount: float, values: Floats) -> Floats:
        """Return the gradient, in the logits, of the log probability of the counts. It is linear in them."""

    @abstractmethod
    def stiffness(self, counts: Floats, values: Floats) -> Floats:
        """Return a guess at the curvature in each logit: the more a value is used, the less it can move."""


class Probabilities(FreeParameters[_Built]):
    """Rows of probabilities, each of which shares out a fixed total. A zero stays zero.

    Parameters
    ----------
    entries
        All the probabilities, flat. Statistics are counts in the same order.
    rows
        The row of each entry.
    leaders
        For each entry, the one that stands for all that must equal it.
    frozen
        For each entry, whether it must stay as it is.
    make
        Builds the result from all the entries.
    """

    def __init__(
        self,
        entries: Floats,
        rows: Indices,
        leaders: Indices,
        frozen: NDArray[np.bool_],
        make: Callable[[Floats], _Built],
    ) -> None:
        self._entries, self._make = entries, make
        is_held = np.zeros(len(entries), bool)
        is_held[leaders[frozen]] = True
        self._is_free = (entries > 0) & ~is_held[leaders]
        self.is_chosen = self._is_free & (leaders == np.arange(len(leaders)))
        self._numbers = (np.cumsum(self.is_chosen) - 1)[leaders[self._is_free]]
        self.values = entries[self.is_chosen]
        distinct, self._rows = np.unique(rows[self.is_chosen], return_inverse=True)
        self.degrees_of_freedom = len(self.values) - len(distinct)
        self.totals = np.ones(len(self.values))  # Of each value's row.

    def build(self, values: Floats) -> _Built:
        entries = self._entries.copy()
        entries[self._is_free] = values[self._numbers]
        return self._make(entries)

    def gather(self, statistics: Floats) -> Floats:
        pooled = np.bincount(self._numbers, statistics.ravel()[self._is_free], len(self.values))
        return pooled.astype(float, copy=False)

    def estimate(self, counts: Floats, pseudocount: float, otherwise: Floats) -> Floats:
        sums = self._row_sums(counts := counts + pseudocount)
        values: Floats = np.divide(counts * self.totals, sums, out=otherwise.copy(), where=sums > 0)
        return values

    def log_prior(self, values: Floats) -> float:
        return float(np.log(values).sum())  # Dirichlet's.

    def token_counts(self, values: Floats) -> Floats:
        return values

    def to_logits(self, values: Floats) -> Floats:
        return np.log(values)

    def from_logits(self, logits: Floats) -> Floats:
        peaks = np.full(len(logits), -np.inf)
        np.maximum.at(peaks, self._rows, logits)
        return self.estimate(np.exp(np.maximum(logits - peaks[self._rows], _LOWEST_LOGIT)), 0, self.values)

    def gradient(self, counts: Floats, pseudocount: float, values: Floats) -> Floats:
        counts = counts + pseudocount
        return counts - self._row_sums(counts) * values / self.totals

    def stiffness(self, counts: Floats, values: Floats) -> Floats:
        return counts

    def _row_sums(self, values: Floats) -> Floats:
        return np.bincount(self._rows, values)[self._rows].astype(float, copy=False)
