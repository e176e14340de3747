"""The first half of a step, in any ring and either direction: follow the edges."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from viterbio.kernels.jit import inline
from viterbio.kernels.layout import DENSE_TARGETS, Graph
from viterbio.kernels.rings import (
    BEST,
    SCALED,
    SMALLEST_SUM,
    TAGGED,
    WIDE,
    Cell,
    Floats,
    add_product,
    get,
    in_logs,
    put,
    zero,
)
from viterbio.kernels.vector import (
    Lanes,
    Vector,
    any_lane,
    largest_lane,
    load,
    maximum,
    minimum,
    peek,
    splat,
    store,
    variant,
    where,
    widened,
    width,
)

Pointers: TypeAlias = NDArray[np.uint16]  # For each slot and lane, the rank of the best edge into it.
Span: TypeAlias = tuple[Vector, Vector]  # The least value that is not impossible, and the greatest.


@inline
def transit(
    ring: Lanes, graph: Graph, current: Floats, following: Floats, pointers: Pointers
) -> tuple[Vector, bool]:
    """Fill the silent slots of `current`, then the emitting slots of `following` short of their emissions.

    Return the largest value in `following`, and whether all values stayed within the ring's range.
    """
    span = empty_span(ring)
    for slot in graph.silent:
        span = (
            keep(ring, graph, current, pointers, slot, over_edges(ring, graph, current, slot), span)[0],
            span[1],
        )
    if len(graph.by_source) == 0:
        for slot in range(graph.n_emitting):
            span = keep(ring, graph, following, pointers, slot, over_edges(ring, graph, current, slot), span)
    elif width(ring) == 1 and variant(ring) != WIDE and graph.n_emitting > DENSE_TARGETS:
        least, greatest = _dense_across_states(widened(ring), graph, current, following, pointers)
        span = splat(ring, -largest_lane(0.0 - least)), splat(ring, largest_lane(greatest))
    else:
        span = _dense_across_lanes(ring, graph, current, following, pointers)
    # Below its floor, a double has no room left for TAGGED's rank.
    floor = SMALLEST_SUM if variant(ring) == SCALED else -(2.0**53) * graph.rank_unit
    return span[1], variant(ring) in (WIDE, BEST) or not any_lane(span[0] < floor)


@inline
def edge_cell(ring: Lanes, graph: Graph, weights: Vector, rank: int) -> Cell:
    one = graph.rounder / graph.rounder  # Which LLVM cannot fold away.
    return weights, splat(ring, one if variant(ring) == TAGGED else rank if variant(ring) == BEST else 0)


@inline
def empty_span(ring: Lanes) -> Span:
    return splat(ring, np.inf), zero(ring)[0]


@inline
def keep(
    ring: Lanes, graph: Graph, column: Floats, pointers: Pointers, slot: int, total: Cell, span: Span
) -> Span:
    """Store a slot's total, and return `span` widened to hold it."""
    value, extra = total
    least = minimum(where(value > zero(ring)[0], value, 1.0), span[0])
    if variant(ring) == TAGGED:
        value = value + graph.rounder - graph.rounder
        extra = (value - total[0]) * (1.0 / graph.rank_unit)
    put(ring, column, slot, (value, extra))
    if in_logs(ring):
        store(pointers, slot * width(ring), extra)
    return least, maximum(value, span[1])


@inline
def over_edges(ring: Lanes, graph: Graph, column: Floats, slot: int) -> Cell:
    total, first = zero(ring), peek(graph.first_edge, slot)
    for rank in range(np.int64(peek(graph.first_edge, slot + 1)) - first):
        weight = edge_cell(ring, graph, splat(ring, peek(graph.weights, first + rank)), rank)
        total = add_product(ring, total, get(ring, column, peek(graph.sources, first + rank)), weight)
    return total


@inline
def _dense_across_lanes(
    ring: Lanes, graph: Graph, current: Floats, following: Floats, pointers: Pointers
) -> Span:
    n, weights, span = graph.n_emitting, graph.weights, empty_span(ring)
    for target in range(0, n, DENSE_TARGETS):
        first = second = third = zero(ring)
        for source in range(n):
            cell, edge = get(ring, current, source), target * n + source
            first = add_product(
                ring, first, cell, edge_cell(ring, graph, splat(ring, peek(weights, edge)), source)
            )
            second = add_product(
                ring, second, cell, edge_cell(ring, graph, splat(ring, peek(weights, edge + n)), source)
            )
            third = add_product(
                ring, third, cell, edge_cell(ring, graph, splat(ring, peek(weights, edge + 2 * n)), source)
            )
        span = keep(ring, graph, following, pointers, target, first, span)
        span = keep(ring, graph, following, pointers, target + 1, second, span)
        span = keep(ring, graph, following, pointers, target + 2, third, span)
    return span


@inline
def _dense_across_states(
    ring: Lanes, graph: Graph, current: Floats, following: Floats, pointers: Pointers
) -> Span:
    """With only one window to run, the lanes take neighbouring targets instead."""
    row_size, span = graph.by_source.shape[1], empty_span(ring)
    for block in range(row_size // width(ring)):
        total = zero(ring)
        for source in range(graph.n_emitting):
            weights = edge_cell(
                ring, graph, load(ring, graph.by_source, source * row_size + block * width(ring)), source
            )
            total = add_product(ring, total, (splat(ring, peek(current, source)), total[1]), weights)
        span = keep(ring, graph, following, pointers, block, total, span)
    return span
