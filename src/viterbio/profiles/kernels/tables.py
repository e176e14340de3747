"""All that a search needs of a profile, made in one call so that threads seldom wait for each other."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.kernels.diagonals import FLOOR, NODES_AT_ONCE
from viterbio.profiles.kernels.layout import N_CODES, NodeWeights
from viterbio.profiles.kernels.weights import entry_probabilities, make_weights
from viterbio.runtime.arrays import Floats
from viterbio.runtime.jit import Fields, inline, kernel, returning
from viterbio.runtime.vector import REGISTER_BYTES

UNITS = 3 / math.log(2)  # The ungapped filter's whole-number scores are thirds of a bit.


class ProfileTables(NamedTuple):
    weights: NodeWeights
    odds: Floats  # (nodes, N_CODES): each match state's odds of each code
    entries: Floats  # (nodes,)
    transitions: Floats  # as in the profile
    composition_odds: Floats  # (N_CODES,)
    units: NDArray[np.int8]  # as `best_segments` takes them
    entry_units: int  # what the ungapped filter charges for any entry
    top_units: int


@returning(lambda weights, *rest: ProfileTables(NodeWeights(*weights), *rest))
@kernel
def make_tables(
    odds: Floats, logs: Floats, transitions: Floats, composition: Floats, means: Floats
) -> Fields:
    """`odds` and their `logs` are (nodes, symbols), and `composition` (symbols,) is odds too.

    `means` (ambiguity codes, symbols) averages over each code's members. A match averages their logs.
    """
    n, size = odds.shape
    all_odds, composition_odds, top = np.zeros((n, N_CODES)), np.ones(N_CODES), 0
    units = np.full(
        ((n + NODES_AT_ONCE - 1) // NODES_AT_ONCE * NODES_AT_ONCE, REGISTER_BYTES), FLOOR, np.int8
    )
    for code in range(size + len(means)):
        composition_odds[code] = composition[code] if code < size else _mean(means[code - size], composition)
    for node in range(n):
        for code in range(size + len(means)):
            score = logs[node, code] if code < size else _mean(means[code - size], logs[node])
            all_odds[node, code] = odds[node, code] if code < size else math.exp(score)
            units[node, code] = min(max(np.rint(score * UNITS), FLOOR), -FLOOR - 1)
            top = max(top, units[node, code])
    entries, entry_units = entry_probabilities(transitions), round(UNITS * math.log(n * (n + 1) / 2))
    weights = make_weights(all_odds, entries, transitions, False)
    return weights[:], all_odds, entries, transitions, composition_odds, units, entry_units, top


@inline
def _mean(shares: Floats, values: Floats) -> float:
    total = 0.0
    for symbol in range(len(shares)):
        if shares[symbol]:
            total += shares[symbol] * values[symbol]
    return total
