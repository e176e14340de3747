"""Profiles and targets as the filters read them: many of each, end to end."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.kernels.layout import NodeWeights
from viterbio.profiles.kernels.weights import entry_probabilities, make_weights
from viterbio.runtime.arrays import Bytes, Floats, Longs, Singles
from viterbio.runtime.jit import Fields, allocating, inline, kernel, returning

UNITS = 3 / math.log(2)  # The ungapped filter's whole-number scores are thirds of a bit.
FLOOR = -128  # The lowest of them.
FLANK_COST = 3.0  # What the best-path scores charge for all the residues in the flanks, in nats.

# The columns of `ProfileTables.thresholds`: the least score, in nats above the null's, for each filter.
# An MSV score of MSV_ALONE spares a target the Viterbi filter.
LEAST_MSV, MSV_ALONE, LEAST_VITERBI, LEAST_FORWARD = range(4)

# A profile and a target that are still in the running, and their scores so far. Pairs go by profile.
PAIR = np.dtype([("profile", "i8"), ("target", "i8"), ("null", "f8"), ("msv", "f8"), ("forward", "f8")])
Pairs = NDArray[np.void]


class ProfileTables(NamedTuple):
    """Profile i has the nodes `first_nodes[i]` to `first_nodes[i + 1]`, and one more row of transitions."""

    first_nodes: Longs  # (profiles + 1,)
    odds: Singles  # (nodes, letters): each match state's odds of each letter
    transitions: Singles  # (nodes + profiles, 7)
    units: NDArray[np.int8]  # (nodes × letters,): each profile's log odds in UNITS, as (letters, its nodes)
    composition_odds: Floats  # (profiles, N_CODES)
    thresholds: Floats  # (profiles, 4)


class Targets(NamedTuple):
    codes: Bytes
    starts: Longs
    lengths: Longs
    nulls: Floats  # the null model's score for each length
    leaving: Floats  # in units: what the ungapped filter charges to leave a flank


@kernel
def fill_scores(odds: Floats, logs: Floats, means: Floats, tables: ProfileTables) -> None:
    """Set the odds and units, from the `odds` of the symbols and their `logs`, each (nodes, symbols).

    `means` (ambiguity codes, symbols) averages over each code's members. A match averages their logs.
    """
    size, n_letters = odds.shape[1], tables.odds.shape[1]
    for profile in range(len(tables.first_nodes) - 1):
        first, n = tables.first_nodes[profile], count_nodes(tables, profile)
        for node in range(first, first + n):
            for code in range(n_letters):
                score = logs[node, code] if code < size else _mean(means[code - size], logs[node])
                tables.odds[node, code] = odds[node, code] if code < size else math.exp(score)
                place = first * n_letters + code * n + node - first
                tables.units[place] = min(max(np.rint(score * UNITS), FLOOR), -FLOOR - 1)


@inline
def _mean(shares: Floats, values: Floats) -> float:
    total = 0.0
    for symbol in range(len(shares)):
        if shares[symbol]:
            total += shares[symbol] * values[symbol]
    return total


@inline
def count_nodes(tables: ProfileTables, profile: int) -> int:
    return int(tables.first_nodes[profile + 1] - tables.first_nodes[profile])


@allocating
def residues(targets: Targets, target: int) -> Bytes:
    return targets.codes[targets.starts[target] : targets.starts[target] + targets.lengths[target]]


@inline
def end_of_run(pairs: Pairs, first: int) -> int:
    """Return where the pairs of one profile end."""
    last = first
    while last < len(pairs) and pairs[last].profile == pairs[first].profile:
        last += 1
    return last


@allocating
def weights_of(tables: ProfileTables, profile: int, best: bool) -> NodeWeights:
    """With `best`, the weights are for the best path and not for the sum."""
    first, last = tables.first_nodes[profile], tables.first_nodes[profile + 1]
    transitions = tables.transitions[first + profile : last + profile + 1]
    return make_weights(tables.odds[first:last], entry_probabilities(transitions), transitions, best)


@returning(NodeWeights)
@kernel
def sum_weights(tables: ProfileTables, profile: int) -> Fields:
    return weights_of(tables, profile, profile < 0)[:]  # A literal False would compile another version.
