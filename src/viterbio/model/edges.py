"""The transitions of a model, as a list of edges."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.errors import ModelError
from viterbio.model import checks
from viterbio.runtime.arrays import Floats, Indices


class Edges(NamedTuple):
    """Transitions as three arrays of one length. A model keeps the nonzero ones, by source then target."""

    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    probabilities: NDArray[np.float64]


def edges_of(transitions: Any, n: int) -> Edges:
    if hasattr(transitions, "tocoo"):
        if transitions.shape != (n, n):
            raise ModelError(f"transitions must have shape {(n, n)}, not {transitions.shape}")
        sparse = transitions.tocoo(copy=True)
        sparse.sum_duplicates()
        return Edges(sparse.row, sparse.col, sparse.data)
    matrix = checks.as_array(transitions, "transitions", (n, n))
    sources, targets = np.nonzero(matrix)
    return Edges(sources.astype(np.int32), targets.astype(np.int32), matrix[sources, targets])


def nonzero_in_order(edges: Edges, n: int) -> Edges:
    if not isinstance(edges, tuple | list) or len(edges) != len(Edges._fields):
        raise ModelError("edges must be (sources, targets, probabilities). For a matrix, use HMM.from_arrays")
    sources, targets = (checks.as_whole_numbers(ends, "the ends of the edges") for ends in edges[:2])
    probabilities = checks.as_array(edges[2], "transitions", (sources.size,))
    if sources.shape != targets.shape or any(((ends < 0) | (ends >= n)).any() for ends in (sources, targets)):
        raise ModelError(f"each edge needs a source and a target from 0 to {n - 1}")
    keys, kept = np.unique(sources * n + targets, return_index=True)
    if len(keys) < len(sources):
        raise ModelError("an edge is given twice")
    kept = kept[probabilities[kept] > 0]
    return Edges(sources[kept].astype(np.int32), targets[kept].astype(np.int32), probabilities[kept])


def ways_out(edges: Edges, end: Floats, state: int) -> Indices:
    """Return a state's ways out as ties match them: itself, the other states in order, then the end.

    Each is an index into `edges`, or `len(edges) + state` for the end.
    """
    sources, targets, _ = edges
    found = np.arange(*np.searchsorted(sources, np.array([state, state + 1], sources.dtype)))
    found = found[np.argsort(targets[found] != state, kind="stable")]
    return np.append(found, len(sources) + state) if end[state] else found
