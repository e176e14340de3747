"""A model's edges arranged by the slot that they leave, for algorithms that visit only some slots."""

import numpy as np

from viterbio.engine.kernels.out_edges import OutEdges
from viterbio.engine.tables import ModelTables
from viterbio.runtime.arrays import Floats


def out_edges_of(tables: ModelTables, log_weights: Floats) -> OutEdges:
    """Return the edges whose entry in `log_weights`, which follows `tables.edges`, is not -inf."""
    sources, targets, _ = tables.edges
    kept = np.flatnonzero(log_weights[: len(sources)] > -np.inf)
    kept = kept[np.argsort(sources[kept], kind="stable")]
    first_edge = np.searchsorted(sources[kept], np.arange(tables.n_slots + 1))
    return OutEdges(
        first_edge.astype(np.int32),
        targets[kept].astype(np.int32),
        log_weights[kept],
        tables.slot_states,
        tables.n_emitting,
    )
