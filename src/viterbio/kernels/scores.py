"""Row-by-row work on tables with one row a position, which NumPy does slowly when rows are short."""

import math

import numpy as np
from numpy.typing import NDArray

from viterbio.kernels.jit import kernel
from viterbio.kernels.layout import START, STOP, Codes, Windows
from viterbio.kernels.rings import Floats
from viterbio.kernels.vector import peek, poke


@kernel
def level_rows(scores: Floats, states: NDArray[np.uint32], table: Floats) -> float:
    """Copy the columns `states` of `scores` to `table`, less each row's largest; return the sum of those."""
    total = 0.0
    for row in range(len(scores)):
        peak = -np.inf
        for state in states:
            peak = max(peak, scores[row, state])
        peak = peak if peak > -np.inf else 0.0
        for slot, state in enumerate(states):
            table[row, slot] = scores[row, state] - peak
        total += peak
    return total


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
