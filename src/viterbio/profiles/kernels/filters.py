"""The filters that a target must pass. Scores are natural logs of odds against the background's emissions.

The MSV and Viterbi scores round and simplify as HMMER's do, since calibrations describe those. A pair passes
the same tests as in HMMER, in another order: Forward is as quick here as Viterbi, and rejects far more.
"""

import math
from typing import NamedTuple

import numpy as np

from viterbio.profiles.kernels.diagonals import Packed, best_segments
from viterbio.profiles.kernels.forward import forward, search_flanks
from viterbio.profiles.kernels.layout import N_CODES, N_FLANKS, WIDTH, Flanks, NodeWeights
from viterbio.profiles.kernels.tables import UNITS, ProfileTables
from viterbio.profiles.kernels.weights import aligned_zeros, make_weights
from viterbio.profiles.transitions import MM
from viterbio.runtime.arrays import Bytes, Floats, Longs
from viterbio.runtime.jit import allocating, inline, kernel
from viterbio.runtime.vector import Lanes, cycles, flush_subnormals, peek

STAGES = ("ungapped", "bias", "forward", "viterbi")
MSV, VITERBI, FORWARD = range(3)

_BIASED_START = 0.001
_FLANK_COST = 3.0  # What the best-path scores charge for all the residues in the flanks.
_HEADROOM = 255 - 190  # Above this, HMMER's bytes overflow and the target passes.
_END_UNITS = 3


class Targets(NamedTuple):
    codes: Bytes
    starts: Longs
    lengths: Longs
    nulls: Floats  # the null model's score for each length
    leaving: Floats  # in units: what the ungapped filter charges to leave a flank


class FilterThresholds(NamedTuple):
    """The least score, above the null's, that passes each filter."""

    msv: float
    msv_alone: float  # which spares a target the Viterbi filter
    viterbi: float
    forward: float


@kernel
def filter_targets(
    byte_lanes: Lanes,
    sums: Lanes,
    bests: Lanes,
    tables: ProfileTables,
    targets: Targets,
    packed: Packed,
    thresholds: FilterThresholds,
    tally: Longs,
) -> tuple[Longs, Floats]:
    """Return the targets that pass, and their Forward scores.

    `tally` (2, STAGES) gains the targets that passed each stage, and the processor's cycles spent there.
    """
    since, semirings = cycles(), (sums, bests)
    segments, chosen, count = (
        best_segments(byte_lanes, tables.units, packed),
        np.empty_like(targets.starts),
        0,
    )
    msv, nulls = np.empty(len(chosen)), np.empty(len(chosen))
    several = np.empty(len(chosen), np.bool_)  # Whether a second segment might add to the best one.
    for target in range(len(chosen)):
        entered = segments[target] - tables.entry_units - targets.leaving[target]
        score = (entered - _END_UNITS - targets.leaving[target]) / UNITS - _FLANK_COST
        if entered > _END_UNITS or score - targets.nulls[target] >= thresholds.msv:
            msv[target] = np.inf if entered + tables.top_units >= _HEADROOM else score
            chosen[count], several[target], count = target, entered > _END_UNITS, count + 1
    chosen, since = _record(tally, 0, chosen[:count], since)

    count = 0
    for target in chosen:
        bias = _bias(tables, _residues(targets, target))
        nulls[target], threshold = (
            targets.nulls[target] + bias,
            targets.nulls[target] + max(bias, 0.0) + thresholds.msv,
        )
        if (
            msv[target] >= threshold or several[target]
        ):  # Those that need their second segment are tested last.
            chosen[count], count = target, count + 1
    chosen, since = _record(tally, 1, chosen[:count], since)

    scores, count = path_scores(semirings, tables, targets, chosen, FORWARD), 0
    for index, target in enumerate(chosen):
        if scores[index] - nulls[target] >= thresholds.forward:
            chosen[count], scores[count], count = target, scores[index], count + 1
    chosen, since = _record(tally, 2, chosen[:count], since)

    count = 0
    for index, target in enumerate(chosen):
        one, threshold = chosen[index : index + 1], max(nulls[target], targets.nulls[target]) + thresholds.msv
        if several[target] and msv[target] < max(threshold, nulls[target] + thresholds.msv_alone):
            msv[target] = path_scores(semirings, tables, targets, one, MSV)[0]
        if msv[target] >= threshold and (
            msv[target] - nulls[target] >= thresholds.msv_alone
            or path_scores(semirings, tables, targets, one, VITERBI)[0] - nulls[target] >= thresholds.viterbi
        ):
            chosen[count], scores[count], count = target, scores[index], count + 1
    return _record(tally, 3, chosen[:count], since)[0], scores[:count]


@allocating
def _record(tally: Longs, stage: int, passed: Longs, since: int) -> tuple[Longs, int]:
    now = cycles()
    tally[0, stage], tally[1, stage] = tally[0, stage] + len(passed), tally[1, stage] + now - since
    return passed, now


@allocating
def _residues(targets: Targets, target: int) -> Bytes:
    return targets.codes[targets.starts[target] : targets.starts[target] + targets.lengths[target]]


@kernel
def path_scores(
    semirings: tuple[Lanes, Lanes], tables: ProfileTables, targets: Targets, chosen: Longs, kind: int
) -> Floats:
    """Return one kind of score for some targets. `semirings` are SUMS and BESTS."""
    weights = tables.weights
    if kind == VITERBI:
        weights = make_weights(tables.odds, tables.entries, tables.transitions, True)
    elif kind == MSV:
        weights = _ungapped_weights(tables)
    scores, work = np.empty(len(chosen)), aligned_zeros(len(weights.moves), 2 * WIDTH)
    no_rows, no_matrix, flushed = np.empty((0, N_FLANKS)), np.empty(0, np.float32), flush_subnormals(True)
    for index, target in enumerate(chosen):
        residues, flanks = _residues(targets, target), search_flanks(targets.lengths[target])
        if kind == FORWARD:
            scores[index] = forward(semirings[0], weights, residues, flanks, work, no_rows, no_matrix)
        else:
            flanks = Flanks(
                1.0, math.exp(-targets.leaving[target] / UNITS) if kind == MSV else flanks.leave, 0.5
            )
            scores[index] = (
                forward(semirings[1], weights, residues, flanks, work, no_rows, no_matrix) - _FLANK_COST
            )
    flush_subnormals(flushed)
    return scores


@allocating
def _ungapped_weights(tables: ProfileTables) -> NodeWeights:
    n = len(tables.odds)
    odds, entries, moves = np.empty((n, N_CODES)), np.empty(n), np.zeros((n + 1, tables.transitions.shape[1]))
    for node in range(n):
        entries[node], moves[node + 1, MM] = math.exp(-tables.entry_units / UNITS), 1.0
        for code in range(N_CODES):
            odds[node, code] = math.exp(tables.units[node, code] / UNITS)
    return make_weights(odds, entries, moves, True)


@inline
def _bias(tables: ProfileTables, codes: Bytes) -> float:
    """Return the score under two states: the background, and runs of the profile's composition."""
    odds, returning, switching = tables.composition_odds, 1 / (len(tables.odds) / 8 + 1), 1 / (len(codes) + 1)
    plain, biased, taken_out = 1 - _BIASED_START, _BIASED_START * peek(odds, peek(codes, 0)), 0.0
    for position in range(1, len(codes)):
        emission = peek(odds, peek(codes, position))
        plain, biased = (
            plain * (1 - switching) + biased * returning,
            plain * (switching * emission) + biased * ((1 - returning) * emission),
        )
        if biased > 1e100:
            plain, biased, taken_out = plain * 1e-100, biased * 1e-100, taken_out + math.log(1e100)
    return math.log(plain + biased) + taken_out
