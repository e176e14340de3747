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
    ring: Lanes, graph: Graph, active: int, current: Floats, following: Floats, pointers: Pointers
) -> tuple[Vector, bool]:
    """Fill the silent slots of `current`, then `active` slots of `following` short of their emissions.

    Return the largest value in `following`, and whether all values stayed within the ring's range.
    """
    span = empty_span(ring)
    for slot in graph.silent:
        total = over_edges(ring, graph, active, current, slot)
        span = keep(ring, graph, current, pointers, slot, total, span)[0], span[1]
    if len(graph.by_source) == 0:
        for slot in range(active):
            total = over_edges(ring, graph, active, current, slot)
            span = keep(ring, graph, following, pointers, slot, total, span)
    elif width(ring) == 1 and variant(ring) != WIDE and active > DENSE_TARGETS:
        least, greatest = _across_states(widened(ring), graph, active, current, following, pointers)
        span = splat(ring, -largest_lane(0.0 - least)), splat(ring, largest_lane(greatest))
    else:
        for target in range(0, active, DENSE_TARGETS):
            if active - target > 2:
                span = _dense_block(ring, graph, active, target, True, current, following, pointers, span)
            else:
                span = _dense_block(ring, graph, active, target, False, current, following, pointers, span)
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
def over_edges(ring: Lanes, graph: Graph, active: int, column: Floats, slot: int) -> Cell:
    first: int = np.int64(peek(graph.first_edge, slot))  # type: ignore[assignment]
    total, last = zero(ring), peek(graph.first_edge, slot + 1)
    count = last - first
    if count and active < graph.n_emitting:  # An edge from the boundary comes last.
        count -= peek(graph.sources, last - 1) == active
    for rank in range(count):
        total = _follow(ring, graph, total, get(ring, column, peek(graph.sources, first + rank)), first, rank)
    return total


@inline
def _follow(ring: Lanes, graph: Graph, total: Cell, source: Cell, first_edge: int, rank: int) -> Cell:
    weight = splat(ring, peek(graph.weights, first_edge + rank))
    return add_product(ring, total, source, edge_cell(ring, graph, weight, rank))


@inline
def _dense_block(
    ring: Lanes,
    graph: Graph,
    active: int,
    target: int,
    four: bool,
    current: Floats,
    following: Floats,
    pointers: Pointers,
    span: Span,
) -> Span:
    """Do two or four targets at once: their sums stay in registers, and each source is read once."""
    first = second = third = fourth = zero(ring)
    n = graph.n_emitting
    for source in range(active):
        cell = get(ring, current, source)
        first = _follow(ring, graph, first, cell, target * n, source)
        second = _follow(ring, graph, second, cell, (target + 1) * n, source)
        if four:
            third = _follow(ring, graph, third, cell, (target + 2) * n, source)
            fourth = _follow(ring, graph, fourth, cell, (target + 3) * n, source)
    span = keep(ring, graph, following, pointers, target, first, span)
    span = keep(ring, graph, following, pointers, target + 1, second, span)
    if four:
        span = keep(ring, graph, following, pointers, target + 2, third, span)
        span = keep(ring, graph, following, pointers, target + 3, fourth, span)
    return span


@inline
def _across_states(
    ring: Lanes, graph: Graph, active: int, current: Floats, following: Floats, pointers: Pointers
) -> Span:
    """With only one window to run, the lanes take neighbouring targets instead."""
    row_size, span = graph.by_source.shape[1], empty_span(ring)
    for block in range((active + width(ring) - 1) // width(ring)):
        total = zero(ring)
        for source in range(active):
            weights = edge_cell(
                ring, graph, load(ring, graph.by_source, source * row_size + block * width(ring)), source
            )
            total = add_product(ring, total, (splat(ring, peek(current, source)), total[1]), weights)
        span = keep(ring, graph, following, pointers, block, total, span)
    return span
