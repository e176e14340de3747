"""Forward and backward together: posteriors, and the expected counts that training needs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.engine.kernels.emissions import emit
from viterbio.engine.kernels.layout import EDGE, LEFT, RIGHT, Borders, Emitter, Graph, Windows
from viterbio.engine.kernels.semirings import (
    Cell,
    add_product,
    cell_size,
    get,
    plain,
    put,
    reciprocal,
    times,
    zero,
)
from viterbio.engine.kernels.step import edge_cell, transit
from viterbio.engine.kernels.walk import (
    Workspace,
    active_slots,
    begin,
    clear,
    copy,
    enter,
    finish,
    leave,
    length,
    make_workspace,
    walk,
)
from viterbio.runtime.arrays import Floats
from viterbio.runtime.jit import inline, kernel
from viterbio.runtime.memory import aligned_empty
from viterbio.runtime.vector import (
    TILE,
    gather_tile,
    load,
    peek,
    poke,
    prefetch,
    splat,
    store,
    sum_lanes,
    two_tiles,
    width,
)
from viterbio.runtime.vector_type import Lanes

COUNT_STEPS = 32  # Steps whose edge counts are summed in registers before they go to memory.
_ROWS_AHEAD = 4  # Processors do not foresee many streams that run backwards.


class Results(NamedTuple):
    """Where posteriors go: into `posteriors` or, if `edge_counts` is not empty, into the counts."""

    slot_columns: NDArray[np.uint32]  # (emitting slots,): the column that each adds to, at most n_columns
    n_columns: int
    posteriors: Floats  # (rows, n_columns)
    first_rows: NDArray[np.int64]  # (windows,): the row of each window's first position
    edge_counts: Floats  # (forward edges,), added to
    emission_counts: Floats  # shaped as the SCALED emission table, added to
    weights: Floats  # (windows,): what each window's counts are multiplied by


@kernel
def smooth(
    semiring: Lanes,
    forward: Graph,
    backward: Graph,
    emitter: Emitter,
    windows: Windows,
    borders: tuple[Borders, Borders],
    block: int,
    results: Results,
    log_gains: Floats,
) -> bool:
    """Run both passes over windows; return False, unfinished, if the semiring's range is too small.

    Only `block` forward columns are kept, a multiple of COUNT_STEPS. Earlier blocks are walked again from
    their first column when the backward pass reaches them.
    """
    forward_borders, backward_borders = borders
    lanes, most_steps, n_emitting = width(semiring), length(windows, 0) + 1, forward.n_emitting
    work = make_workspace(semiring, forward, min(block, most_steps) + 1, min(block, most_steps))
    column_size, counting = work.columns.shape[1], len(results.edge_counts) > 0
    checkpoints = aligned_empty((most_steps - 1) // block + 1, column_size, np.float64)
    spare = aligned_empty(2, column_size, np.float64)
    beta, emitted = spare[0], spare[1]  # The backward column before and after its emissions.
    shares = aligned_empty(1, (results.n_columns + 1) * lanes, np.float64)[0]
    arrivals = aligned_empty(COUNT_STEPS if counting else 0, column_size, np.float64)
    weights, column_offsets = np.zeros(lanes), np.arange(2 * TILE) * lanes
    no_pointers = np.empty((1, 0), np.uint16)

    for first_window in range(0, len(windows), lanes):
        group = windows[first_window : first_window + lanes]
        steps, rows = length(group, 0) + 1, results.first_rows[first_window:]
        last_block = (steps - 1) // block
        begin(semiring, group, LEFT, forward_borders.assumed, work)
        clear(semiring, beta, n_emitting)
        peak, started, running = zero(semiring)[0], 0, 0
        weights[:] = 0.0

        # Out to the last block and back: one loop, so that `walk` is compiled once.
        for visit in range(2 * last_block + 1):
            index = last_block - abs(last_block - visit)
            first, count = index * block, min(block, steps - index * block)
            if visit <= last_block:
                copy(work.columns[block if visit else 0], checkpoints[index])
            copy(checkpoints[index], work.columns[0])
            if not walk(semiring, forward, emitter, group, first, count, False, work, no_pointers):
                return False
            if visit == last_block:
                finish(group, False, forward_borders, work, log_gains[first_window:])
            if visit < last_block:
                continue

            for step in range(count - 1, -1, -1):
                # `beta` and `shares` belong to this step's position, and column `step` to the one before.
                if counting:
                    _count_emissions(semiring, emitter, work, step, shares, weights, running, results)
                else:
                    _write_posteriors(semiring, shares, column_offsets, rows, first + step, running, results)
                active = active_slots(backward, group, running, first + step)
                emit(semiring, backward, active, emitter, work.feed, step, peak, beta, emitted)
                while started < len(group) and length(group, started) == first + step:
                    enter(semiring, backward_borders.assumed[group[started, RIGHT]], emitted, started)
                    started += 1
                peak, in_range = transit(semiring, backward, active, emitted, beta, no_pointers[0])
                if not in_range:
                    return False
                scale = _share_out(semiring, work.columns[step], beta, shares, results)
                if counting:
                    weighted = (scale[0] * load(semiring, weights, 0), scale[1])
                    arrival = arrivals[step % COUNT_STEPS]
                    for slot in range(len(forward.first_edge) - 1):
                        put(semiring, arrival, slot, times(semiring, get(semiring, emitted, slot), weighted))
                    if step % COUNT_STEPS == 0:
                        held = arrivals[: min(COUNT_STEPS, count - step)]
                        _count_edges(semiring, forward, work.columns[step:], held, results.edge_counts)
                # Only now: the move across the right border is counted by the window beyond it.
                while running < started:
                    weights[running] = results.weights[first_window + running] if counting else 1.0
                    running += 1

        for lane in range(len(group)):
            if group[lane, LEFT] != EDGE:
                leave(semiring, emitted, lane, backward_borders.computed[group[lane, LEFT]])
    return True


@inline
def _share_out(semiring: Lanes, alpha: Floats, beta: Floats, shares: Floats, results: Results) -> Cell:
    """Set `shares` to the posterior of each output column, and return the factor that normalised them."""
    lanes, total = width(semiring), zero(semiring)
    for slot in range(len(results.slot_columns)):
        total = add_product(semiring, total, get(semiring, alpha, slot), get(semiring, beta, slot))
        for line in range(0, cell_size(semiring), 8):
            prefetch(alpha, slot * cell_size(semiring) + line - 2 * len(alpha))
    scale = reciprocal(semiring, total)
    for column in range(results.n_columns + 1):
        store(shares, column * lanes, splat(semiring, 0.0))
    for slot in range(len(results.slot_columns)):
        share = plain(
            semiring,
            times(semiring, times(semiring, get(semiring, alpha, slot), get(semiring, beta, slot)), scale),
        )
        index = peek(results.slot_columns, slot) * lanes
        store(shares, index, load(semiring, shares, index) + share)
    return scale


@inline
def _write_posteriors(
    semiring: Lanes,
    shares: Floats,
    column_offsets: NDArray[np.int64],
    first_rows: NDArray[np.int64],
    step: int,
    running: int,
    results: Results,
) -> None:
    lanes, n_columns, table = width(semiring), results.n_columns, results.posteriors
    tiled = n_columns // (2 * TILE) * (2 * TILE) if lanes >= TILE else 0
    for first in range(0, running, TILE):
        for column in range(0, tiled, 2 * TILE):
            tile = gather_tile(two_tiles(semiring), shares, column * lanes + first, column_offsets, 0)
            for index in range(TILE):
                if first + index < running:
                    origin = (peek(first_rows, first + index) + step) * n_columns + column
                    store(table, origin, tile[index])
                    prefetch(table, origin - _ROWS_AHEAD * n_columns)
    for lane in range(running if tiled < n_columns else 0):
        origin = (peek(first_rows, lane) + step) * n_columns
        prefetch(table, origin + tiled - max(_ROWS_AHEAD * n_columns, 32))
        for column in range(tiled, n_columns):
            poke(table, origin + column, peek(shares, column * lanes + lane))


@inline
def _count_emissions(
    semiring: Lanes,
    emitter: Emitter,
    work: Workspace,
    step: int,
    shares: Floats,
    weights: Floats,
    running: int,
    results: Results,
) -> None:
    counts, lanes = results.emission_counts, width(semiring)
    halve = int(emitter.table.shape[1] > counts.shape[1])  # A WIDE table's rows are twice as long.
    for lane in range(running):
        origin, weight = np.int64(peek(work.feed.offsets, step * lanes + lane)) >> halve, peek(weights, lane)
        for column in range(results.n_columns):
            poke(
                counts,
                origin + column,
                peek(counts, origin + column) + weight * peek(shares, column * lanes + lane),
            )


@inline
def _count_edges(semiring: Lanes, graph: Graph, departures: Floats, arrivals: Floats, counts: Floats) -> None:
    """Add, over the steps of `arrivals`, departure × edge weight × arrival."""
    n = len(graph.first_edge) - 1
    blocked = n // 4 * 4 if len(graph.by_source) else 0
    for target in range(0, blocked, 4):  # Four targets at once, so that each departure is read once for them.
        for source in range(n):
            first = second = third = fourth = zero(semiring)
            for step in range(len(arrivals)):
                departure, arrival = get(semiring, departures[step], source), arrivals[step]
                first = add_product(semiring, first, departure, get(semiring, arrival, target))
                second = add_product(semiring, second, departure, get(semiring, arrival, target + 1))
                third = add_product(semiring, third, departure, get(semiring, arrival, target + 2))
                fourth = add_product(semiring, fourth, departure, get(semiring, arrival, target + 3))
            _add_count(semiring, graph, target * n + source, first, counts)
            _add_count(semiring, graph, (target + 1) * n + source, second, counts)
            _add_count(semiring, graph, (target + 2) * n + source, third, counts)
            _add_count(semiring, graph, (target + 3) * n + source, fourth, counts)
    for target in range(blocked, n):
        for edge in range(np.int64(graph.first_edge[target]), np.int64(graph.first_edge[target + 1])):
            source, total = peek(graph.sources, edge), zero(semiring)
            for step in range(len(arrivals)):
                departure = get(semiring, departures[step], source)
                total = add_product(semiring, total, departure, get(semiring, arrivals[step], target))
            _add_count(semiring, graph, edge, total, counts)


@inline
def _add_count(semiring: Lanes, graph: Graph, edge: int, total: Cell, counts: Floats) -> None:
    weight = edge_cell(semiring, graph, splat(semiring, peek(graph.weights, edge)), 0)
    poke(counts, edge, peek(counts, edge) + sum_lanes(plain(semiring, times(semiring, total, weight))))
