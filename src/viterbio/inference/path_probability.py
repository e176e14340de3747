"""The probability of a path that the caller names."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import SequenceError
from viterbio.inference.batch import Batch, as_list
from viterbio.inference.encoding import Encoder, SequenceLike
from viterbio.inference.plan import SINGLE
from viterbio.inference.state_path import StatePath
from viterbio.inference.tables import Tables
from viterbio.kernels.emissions import table_offsets
from viterbio.kernels.layout import EDGE
from viterbio.kernels.rings import BEST
from viterbio.model.hmm import HMM


def log_prior(model: HMM, states: SequenceLike) -> float:
    """Return ln P(path), for a full path given as state names or indices."""
    tables = Tables.of(model)
    return _log_prior(tables, Steps.of(model, [states]))


def log_joint(model: HMM, sequence: SequenceLike, states: SequenceLike) -> float:
    """Return ln P(sequence, path), for a full path given as state names or indices."""
    batch, steps = Batch(model, [sequence]), Steps.of(model, [states])
    emitted = batch.emitter(BEST).table.ravel()[steps.emission_cells(batch)].sum()
    return _log_prior(batch.tables, steps) + float(emitted + batch.log_offsets[0])


def _log_prior(tables: Tables, steps: "Steps") -> float:
    edges = steps.edges(tables)
    return float(tables.log_weights[edges].sum()) if edges.min() >= 0 else -np.inf


class Steps(NamedTuple):
    """Full paths as slots, end to end, each followed by the boundary. Path i starts at `bounds[i]`."""

    slots: NDArray[np.uint32]
    bounds: NDArray[np.int64]

    @classmethod
    def of(cls, model: HMM, paths: Iterable[SequenceLike]) -> "Steps":
        given = [
            path.full_states if isinstance(path, StatePath) else path for path in as_list(paths, "paths")
        ]
        states, bounds = _StateEncoder(model).encode(given, None)
        return cls(Tables.of(model).state_slots[states], bounds)

    def edges(self, tables: Tables) -> NDArray[np.intp]:
        """Return the index in `tables.edges` of the edge into each step, or -1 where the model has none."""
        possible = np.flatnonzero(tables.edges.probabilities)
        keys = (
            tables.edges.targets[possible].astype(np.int64) * tables.n_slots + tables.edges.sources[possible]
        )
        order = np.argsort(keys)
        keys, possible = np.append(keys[order], -1), np.append(possible[order], -1)
        wanted = self.slots.astype(np.int64) * tables.n_slots + np.roll(self.slots, 1)
        found = np.searchsorted(keys[:-1], wanted)
        return np.where(keys[found] == wanted, possible[found], -1)

    def emission_cells(self, batch: Batch) -> NDArray[np.uint32]:
        """Return the index in the flat emission table of each position of the batch."""
        emits = self.slots < batch.tables.n_emitting
        counts, lengths = (
            np.add.reduceat(emits, self.bounds[:-1], dtype=np.int64) - 1,
            np.diff(batch.bounds) - 1,
        )
        for index in np.flatnonzero(counts != lengths)[:1].tolist():
            reason = (
                f"the path has {counts[index]:,} emitting states, but there are {lengths[index]:,} symbols"
            )
            raise SequenceError(reason, None, index)
        whole = np.array([[0, len(batch.codes), EDGE, EDGE, 0]])
        return table_offsets(SINGLE[BEST], batch.emitter(BEST), whole) + self.slots[emits]


class _StateEncoder(Encoder):
    error = SequenceError

    def __init__(self, model: HMM) -> None:
        super().__init__({name: index for index, name in enumerate(model.states)}, len(model.states))
        self.model = model

    def explain(self, symbol: str | int) -> str:
        return f"{symbol!r} in the path is not a state of {self.model.name!r}"
