"""The free parameters of a model as one vector, in which tied ones count once and zeros not at all."""

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ModelError
from viterbio.kernels.rings import Floats
from viterbio.kinds import require_kind
from viterbio.model.constraints import exits, tied_states
from viterbio.model.hmm import HMM, Edges
from viterbio.training.counts import Counts

_LOWEST_LOGIT = -600.0  # Keeps a free parameter from underflowing to zero.


class Parameters:
    """Maps between the vector and a model's entries: its start, edges, end and emissions, end to end.

    A row is a set of parameters that share out a fixed probability. `values` are the model's own.
    """

    def __init__(self, model: HMM, emissions: bool = True) -> None:
        """Without `emissions`, they are all frozen."""
        self._model, n = require_kind(model, HMM, "the model"), len(model.states)
        parts = model.start, model.edges.probabilities, model.end, model.emission_table.ravel()
        self._entries, self._splits = np.concatenate(parts), np.cumsum([len(part) for part in parts[:-1]])
        self._edge_keys = model.edges.sources.astype(np.int64) * n + model.edges.targets

        leaders, frozen = _leaders(model), np.zeros(len(self._entries), bool)
        frozen[leaders[_frozen(model)]] = True
        frozen[self._splits[-1] :] |= not emissions
        self._is_free = (self._entries > 0) & ~frozen[leaders]
        chosen = self._is_free & (leaders == np.arange(len(leaders)))
        self._numbers = (np.cumsum(chosen) - 1)[leaders[self._is_free]]
        self.values: Floats = self._entries[chosen]

        emission_rows = np.arange(model.emission_table.size) // len(model.alphabet)
        rows = np.concatenate([np.full(n, -1), model.edges.sources, np.arange(n), n + emission_rows])[chosen]
        distinct, self._rows = np.unique(rows, return_inverse=True)
        self.degrees_of_freedom = len(rows) - len(distinct)
        self._masses = np.where(rows < 0, model.start[chosen[:n]].sum() / (model.start.sum() or 1.0), 1.0)

    def model(self, values: Floats) -> HMM:
        entries, model = self._entries.copy(), self._model
        entries[self._is_free] = values[self._numbers]
        start, moves, end, emissions = np.split(entries, self._splits)
        edges, table = Edges(*model.edges[:2], moves), emissions.reshape(model.emission_table.shape)
        return model.replace(start=start, edges=edges, end=end, emission_table=table)

    def gather(self, counts: Counts) -> Floats:
        """Return how often each parameter was used. The counts may lack edges that training has zeroed."""
        require_kind(counts, Counts, "the counts")
        keys = counts.sources.astype(np.int64) * len(counts.start) + counts.targets
        places = np.searchsorted(self._edge_keys, keys)
        same_edges = np.array_equal(np.append(self._edge_keys, -1)[places], keys)
        if not same_edges or counts.emission_table.shape != self._model.emission_table.shape:
            raise ModelError(f"these counts were not made with {self._model.name!r}")
        moves = np.bincount(places, counts.moves, len(self._edge_keys))
        entries = np.concatenate([counts.start, moves, counts.end, counts.emission_table.ravel()])
        return np.bincount(self._numbers, entries[self._is_free], len(self.values)).astype(float, copy=False)

    def normalise(self, counts: Floats, otherwise: Floats) -> Floats:
        """Return each row in proportion to its counts or, if it has none, as in `otherwise`."""
        totals = self._row_sums(counts)
        values: Floats = np.divide(counts * self._masses, totals, out=otherwise.copy(), where=totals > 0)
        return values

    def from_logits(self, logits: Floats) -> Floats:
        peaks = np.full(len(logits), -np.inf)
        np.maximum.at(peaks, self._rows, logits)
        return self.normalise(np.exp(np.maximum(logits - peaks[self._rows], _LOWEST_LOGIT)), self.values)

    def gradient(self, counts: Floats, values: Floats) -> Floats:
        """Return the gradient of Σ counts × ln(values) with respect to the logits."""
        return counts - self._row_sums(counts) * values / self._masses

    def _row_sums(self, values: Floats) -> Floats:
        return np.bincount(self._rows, values)[self._rows].astype(float, copy=False)


def _leaders(model: HMM) -> NDArray[np.intp]:
    """Return, for each entry, the one that stands for all that must equal it."""
    n, n_contexts, n_symbols = model.emission_table.shape
    leaving, emitters = np.arange(len(model.edges.sources) + n), np.arange(n)
    for first, *others in tied_states(model, "next"):
        for other in others:
            leaving[exits(model, other)] = exits(model, first)
    for first, *others in tied_states(model, "emit"):
        emitters[others] = first
    contexts = np.array([model.context_sources(order) for order in range(model.order + 1)])[model.orders]
    cells = ((emitters[:, None] * n_contexts + contexts) * n_symbols)[:, :, None] + np.arange(n_symbols)
    return np.concatenate([np.arange(n), n + leaving, n + len(leaving) + cells.ravel()])


def _frozen(model: HMM) -> NDArray[np.bool_]:
    def named(kind: str) -> NDArray[np.bool_]:
        states = np.zeros(len(model.states), bool)
        states[[model.state_numbers[name] for name in model.frozen.get(kind, ())]] = True
        return states

    emissions = np.repeat(named("emit"), model.emission_table[0].size)
    return np.concatenate([named("start"), named("next")[model.edges.sources], named("next"), emissions])
