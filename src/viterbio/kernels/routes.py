"""The silent states that a best path passes between two emitting ones."""

import numpy as np
from numpy.typing import NDArray

from viterbio.kernels.jit import inline, kernel
from viterbio.kernels.layout import Graph
from viterbio.kernels.rings import Floats
from viterbio.kernels.step import Pointers, keep, over_edges
from viterbio.kernels.vector import Lanes


@kernel
def best_routes(
    single: Lanes, graph: Graph, sources: NDArray[np.int64], targets: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For pairs of emitting slots, sorted by source, list the slots after the source up to the target.

    Return where each pair's list ends, and the lists end to end. `single` is the BEST ring with one lane.
    """
    n_slots = len(graph.first_edge) - 1
    scores, spare, pointers = np.empty(n_slots), np.empty(n_slots), np.empty(n_slots, np.uint16)
    ends, routes = np.empty(len(sources), np.int64), [np.int64(0) for _ in range(0)]
    for pair, (source, target) in enumerate(zip(sources, targets)):  # noqa: B905
        if pair == 0 or source != sources[pair - 1]:
            _spread_from(single, graph, source, scores, pointers)
        keep(single, spare, pointers, target, over_edges(single, graph, scores, target))
        route, slot = [target], target
        while (slot := np.int64(graph.sources[graph.first_edge[slot] + pointers[slot]])) >= graph.n_emitting:
            route.append(slot)
        routes.extend(route[::-1])
        ends[pair] = len(routes)
    return ends, np.array(routes)


@inline
def _spread_from(single: Lanes, graph: Graph, source: int, scores: Floats, pointers: Pointers) -> None:
    scores[:] = -np.inf
    scores[source] = 0.0
    for slot in graph.silent:
        keep(single, scores, pointers, slot, over_edges(single, graph, scores, slot))
