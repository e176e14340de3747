"""One step of the recursion, in any ring and either direction: `transit`, then `emit`."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.kernels.jit import inline
from viterbio.kernels.layout import DENSE_TARGETS, Graph
from viterbio.kernels.rings import (
    BEST,
    GRID,
    SCALED,
    SMALLEST_SUM,
    WIDE,
    Cell,
    Floats,
    add_product,
    get,
    put,
    times,
    zero,
)
from viterbio.kernels.vector import (
    Lanes,
    Vector,
    any_lane,
    exponent_of,
    load,
    maximum,
    peek,
    power_of_two,
    splat,
    store,
    variant,
    where,
    widened,
    width,
)

Pointers: TypeAlias = NDArray[np.uint16]  # For each slot and lane, the rank of the best edge into it.


@inline
def transit(ring: Lanes, graph: Graph, current: Floats, following: Floats, pointers: Pointers) -> tuple[Vector, bool]:
    """Fill the silent slots of `current`, then the emitting slots of `following` short of their emissions.

    Return the largest value in `following`, and whether all values stayed within the ring's range.
    """
    for slot in graph.silent:
        keep(ring, current, pointers, slot, over_edges(ring, graph, current, slot))
    if len(graph.by_source) == 0:
        for slot in range(graph.n_emitting):
            keep(ring, following, pointers, slot, over_edges(ring, graph, current, slot))
    elif width(ring) == 1 and variant(ring) != WIDE and graph.n_emitting > 2 * DENSE_TARGETS:
        _dense_across_states(widened(ring), graph, current, following, pointers)
    else:
        _dense_across_lanes(ring, graph, current, following, pointers)

    peak, too_small = zero(ring)[0], splat(ring, 0.0) > 0.0
    if variant(ring) != WIDE:
        for slot in range(graph.n_emitting):
            value = get(ring, following, slot)[0]
            peak, too_small = maximum(value, peak), too_small | _is_too_small(value)
        for slot in graph.silent:
            too_small = too_small | _is_too_small(get(ring, current, slot)[0])
    return peak, not (variant(ring) == SCALED and any_lane(too_small))


@inline
def emit(ring: Lanes, n_emitting: int, peak: Vector, emissions: Floats, arriving: Floats, result: Floats) -> Vector:
    """Set `result` to arriving × emissions, rescaled by `peak`. Return the power of two taken out of a sum."""
    shift = exponent_of(peak) if variant(ring) == SCALED else splat(ring, 0.0)
    scale, level = power_of_two(0.0 - shift), where(peak > -np.inf, peak, 0.0)
    for slot in range(n_emitting):
        value, extra = get(ring, emissions, slot)
        if variant(ring) == BEST:
            value = value + GRID - GRID - level
        elif variant(ring) == SCALED:
            value = value * scale
        put(ring, result, slot, times(ring, get(ring, arriving, slot), (value, extra)))
    return shift


@inline
def edge_cell(ring: Lanes, weights: Vector, rank: int) -> Cell:
    return weights, splat(ring, rank if variant(ring) == BEST else 0)


@inline
def _is_too_small(value: Vector) -> Vector:
    return (value > 0.0) & (value < SMALLEST_SUM)


@inline
def keep(ring: Lanes, column: Floats, pointers: Pointers, slot: int, total: Cell) -> None:
    put(ring, column, slot, total)
    if variant(ring) == BEST:
        store(pointers, slot * width(ring), total[1])


@inline
def over_edges(ring: Lanes, graph: Graph, column: Floats, slot: int) -> Cell:
    total, first = zero(ring), peek(graph.first_edge, slot)
    for rank in range(np.int64(peek(graph.first_edge, slot + 1)) - first):
        weight = edge_cell(ring, splat(ring, peek(graph.weights, first + rank)), rank)
        total = add_product(ring, total, get(ring, column, peek(graph.sources, first + rank)), weight)
    return total


@inline
def _dense_across_lanes(ring: Lanes, graph: Graph, current: Floats, following: Floats, pointers: Pointers) -> None:
    n, weights = graph.n_emitting, graph.weights
    for target in range(0, n, DENSE_TARGETS):
        first = second = third = zero(ring)
        for source in range(n):
            cell, edge = get(ring, current, source), target * n + source
            first = add_product(ring, first, cell, edge_cell(ring, splat(ring, peek(weights, edge)), source))
            second = add_product(ring, second, cell, edge_cell(ring, splat(ring, peek(weights, edge + n)), source))
            third = add_product(ring, third, cell, edge_cell(ring, splat(ring, peek(weights, edge + 2 * n)), source))
        keep(ring, following, pointers, target, first)
        keep(ring, following, pointers, target + 1, second)
        keep(ring, following, pointers, target + 2, third)


@inline
def _dense_across_states(ring: Lanes, graph: Graph, current: Floats, following: Floats, pointers: Pointers) -> None:
    """With only one window to run, the lanes take neighbouring targets instead."""
    row_size = graph.by_source.shape[1]
    for block in range(row_size // width(ring)):
        total = zero(ring)
        for source in range(graph.n_emitting):
            weights = edge_cell(ring, load(ring, graph.by_source, source * row_size + block * width(ring)), source)
            total = add_product(ring, total, (splat(ring, peek(current, source)), total[1]), weights)
        keep(ring, following, pointers, block, total)
