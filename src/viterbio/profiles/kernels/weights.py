"""From a profile's probabilities to the tables of `layout`."""

import numpy as np

from viterbio.profiles.kernels.layout import (
    CHAIN_DOWN,
    CHAIN_UP,
    EXIT,
    N_CODES,
    N_MOVES,
    OPEN_DELETE,
    OPEN_INSERT,
    STAY_DELETE,
    STAY_INSERT,
    WIDTH,
    NodeWeights,
)
from viterbio.profiles.transitions import DD, DM, II, IM, MD, MI, MM, fill_occupancy
from viterbio.runtime.arrays import Floats, Singles
from viterbio.runtime.jit import allocating, inline
from viterbio.runtime.memory import aligned_full

_LEAST = 1e-7  # Stands for zero in a probability that a state is rescaled by.

_fill_occupancy = inline(fill_occupancy)


@allocating
def aligned_zeros(rows: int, row_size: int) -> Singles:
    return aligned_full(rows, row_size, 0, np.float32)


@allocating
def work_for(weights: NodeWeights) -> Singles:
    """Return room for three rows of the recursions, and a spare vector on either side of the last."""
    return aligned_zeros(3 * len(weights.moves) + 2, WIDTH)


@allocating
def entry_probabilities(transitions: Singles) -> Floats:
    """Return the probability of entering at each node: in proportion to the use of its match state."""
    n = len(transitions) - 1
    used, total = np.empty(n), 0.0
    _fill_occupancy(transitions, used)
    for node in range(n):
        used[node] = max(used[node], _LEAST)
        total += used[node] * (n - node)
    for node in range(n):
        used[node] /= total
    return used


@allocating
def make_weights(odds: Singles, entries: Floats, transitions: Singles, best: bool) -> NodeWeights:
    """`odds` is (nodes, letters). With `best`, the weights are for the best path and not for the sum."""
    n = len(odds)
    vectors = (n + WIDTH - 1) // WIDTH
    emissions, moves = aligned_zeros(N_CODES, vectors * WIDTH), aligned_zeros(vectors, N_MOVES * WIDTH)
    stay_delete = np.zeros(vectors * WIDTH)
    next_entry, next_delete, leaving_delete = entries[n - 1], 0.0, 0.0
    for node in range(n - 1, -1, -1):
        given, last = transitions[node + 1], node == n - 1
        row, lane = moves[node // WIDTH], node % WIDTH
        # What each state is multiplied by.
        match, delete = max(given[MM], _LEAST) / next_entry, max(given[DM], _LEAST) / next_entry
        for code in range(odds.shape[1]):
            emissions[code, node] = odds[node, code] * entries[node] * match
        if not last:
            row[OPEN_INSERT * WIDTH + lane] = given[MI] * given[IM] / next_entry / match
            row[STAY_INSERT * WIDTH + lane] = given[II]
            row[OPEN_DELETE * WIDTH + lane] = given[MD] * next_delete / match
            stay_delete[node] = given[DD] * next_delete / delete
        row[EXIT * WIDTH + lane] = (1.0 if best else 1 + given[MD] * leaving_delete) / match
        next_entry, next_delete, leaving_delete = entries[node], delete, 1 + given[DD] * leaving_delete
    for node in range(n):
        _chain(stay_delete, node, moves[node // WIDTH])
    return NodeWeights(emissions, moves)


@inline
def _chain(stay_delete: Floats, node: int, row: Singles) -> None:
    """Going down, the chain is that of the next node, which is where this one's match opens a deletion."""
    lane, up, down, step = node % WIDTH, 1.0, 1.0, 0
    for distance in range(1, WIDTH + 1):
        up *= stay_delete[node - distance] if node >= distance else 0.0
        down *= stay_delete[node + distance] if node + distance < len(stay_delete) else 0.0
        if distance == 1 << step:
            row[(CHAIN_UP + step) * WIDTH + lane], row[(CHAIN_DOWN + step) * WIDTH + lane] = up, down
            step += 1
    row[STAY_DELETE * WIDTH + lane] = stay_delete[node]
