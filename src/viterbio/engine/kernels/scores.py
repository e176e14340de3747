"""Row-by-row work on tables with one row a position, which NumPy does slowly when rows are short."""

import math

import numpy as np
from numpy.typing import NDArray

from viterbio.engine.kernels.layout import ROW_SHIFT, SEQUENCE, START, STOP, Windows
from viterbio.engine.kernels.semirings import SMALLEST_FACTOR
from viterbio.runtime.arrays import Codes, Floats, Longs
from viterbio.runtime.jit import kernel
from viterbio.runtime.vector import TILE, load, maximum, peek, poke, store, where
from viterbio.runtime.vector_math import exponential
from viterbio.runtime.vector_type import Lanes


@kernel
def positions_in(windows: Windows, bounds: Longs) -> Longs:
    """Return the positions of one window after another, without terminators."""
    positions, count = np.empty((windows[:, STOP] - windows[:, START]).sum(), np.int64), 0
    for window in windows:
        for position in range(window[START], min(window[STOP], bounds[window[SEQUENCE] + 1] - 1)):
            poke(positions, count, position)
            count += 1
    return positions[:count]


@kernel
def level_rows(
    scores: Floats, states: NDArray[np.uint32], windows: Windows, bounds: Longs, table: Floats
) -> tuple[Floats, Floats]:
    """Fill `table` as the log emitter of these windows, from the `scores` of `positions_in` them.

    `states` are the columns of the emitting slots. Each row loses its largest score: return those, and their
    sum in each window. The windows get their ROW_SHIFT.
    """
    peaks, totals, row_size = np.zeros(len(table)), np.zeros(len(windows)), table.shape[1]
    table[:] = -np.inf
    row = given = 0
    for index, window in enumerate(windows):
        window[ROW_SHIFT], stop, total = (
            row - window[START],
            min(window[STOP], bounds[window[SEQUENCE] + 1] - 1),
            0.0,
        )
        for _ in range(window[START], stop):
            peak, origin = -np.inf, given * scores.shape[1]
            for slot in range(len(states)):
                score = peek(scores, origin + peek(states, slot))
                peak = score if score > peak else peak
            peak = peak if peak > -np.inf else 0.0
            for slot in range(len(states)):
                poke(table, row * row_size + slot, peek(scores, origin + peek(states, slot)) - peak)
            poke(peaks, row, peak)
            row, given, total = row + 1, given + 1, total + peak
        if stop < window[STOP]:
            table[row, len(states)], row = 0.0, row + 1
        totals[index] = total
    return peaks, totals


@kernel
def rows_by_state(
    table: Floats, states: NDArray[np.uint32], windows: Windows, bounds: Longs, by_state: Floats
) -> None:
    """The reverse of `level_rows`: copy the windows' rows to the columns `states`, without terminators."""
    given = 0
    for window in windows:
        for position in range(window[START], min(window[STOP], bounds[window[SEQUENCE] + 1] - 1)):
            origin = (position + window[ROW_SHIFT]) * table.shape[1]
            for slot in range(len(states)):
                poke(by_state, given * by_state.shape[1] + peek(states, slot), peek(table, origin + slot))
            given += 1


@kernel
def scaled_factors(tile: Lanes, logs: Floats) -> Floats:
    """Return logs, none above zero, as SCALED reads them. `tile` is TILE lanes, which divide the rows."""
    table, lowest = np.empty_like(logs), math.log(SMALLEST_FACTOR)
    for index in range(0, logs.size, TILE):
        given = load(tile, logs, index)
        store(table, index, where(given > -np.inf, exponential(maximum(given, lowest)), 0.0))
    return table


@kernel
def best_columns(posteriors: Floats, windows: Windows, path: Codes) -> None:
    """Write each position's largest column to `path`. The windows' rows follow one another."""
    row = 0
    for window in windows:
        for position in range(window[START], window[STOP]):
            best, peak = 0, posteriors[row, 0]
            for column in range(1, posteriors.shape[1]):
                if posteriors[row, column] > peak:
                    best, peak = column, posteriors[row, column]
            path[position] = best
            row += 1


@kernel
def round_to_levels(column: Floats, windows: Windows, top: int, levels: Codes) -> None:
    """Write each probability to `levels`, from 0 to `top`. The windows' rows follow one another."""
    row = 0
    for window in windows:
        for position in range(window[START], window[STOP]):
            poke(levels, position, np.int32(peek(column, row) * top + 0.5))
            row += 1


@kernel
def score_by_label(table: Floats, slot_labels: NDArray[np.uint32], n_labels: int) -> None:
    """Replace each slot's posterior by the log of its label's, or by -inf if it is zero."""
    totals = np.empty(n_labels)
    for row in table:
        totals[:] = 0.0
        for slot, label in enumerate(slot_labels):
            totals[label] += row[slot]
        for label in range(n_labels):
            totals[label] = math.log(totals[label]) if totals[label] else 0.0
        for slot, label in enumerate(slot_labels):
            row[slot] = totals[label] if row[slot] else -np.inf
