"""Scores of many targets, for the filters after the first. Each is a natural log of odds."""

import math

import numpy as np
from numpy.typing import NDArray

from viterbio.kernels.jit import kernel
from viterbio.kernels.rings import Floats
from viterbio.kernels.vector import Lanes, flush_subnormals, peek, variant
from viterbio.profiles.kernels.forward import forward, search_flanks
from viterbio.profiles.kernels.layout import N_FLANKS, SUM, WIDTH, Bytes, Flanks, Weights
from viterbio.profiles.kernels.weights import aligned_zeros

Spans = NDArray[np.int64]

_BIASED_START = 0.001


@kernel
def path_scores(
    ring: Lanes, weights: Weights, codes: Bytes, starts: Spans, lengths: Spans, leave: Floats
) -> Floats:
    """Return Forward scores, or those of the best paths. These stay in a flank for free, and `leave` it."""
    scores, work = np.empty(len(starts)), aligned_zeros(len(weights.moves), 2 * WIDTH)
    no_rows, no_matrix = np.empty((0, N_FLANKS)), np.empty(0, np.float32)
    flushed = flush_subnormals(True)
    for target in range(len(starts)):
        flanks = search_flanks(lengths[target]) if variant(ring) == SUM else Flanks(1.0, leave[target], 0.5)
        residues = codes[starts[target] : starts[target] + lengths[target]]
        scores[target] = forward(ring, weights, residues, flanks, work, no_rows, no_matrix)
    flush_subnormals(flushed)
    return scores


@kernel
def bias_scores(odds: Floats, n_nodes: int, codes: Bytes, starts: Spans, lengths: Spans) -> Floats:
    """Return the odds under two states: the background, and runs of the profile's composition (`odds`)."""
    scores, returning = np.empty(len(starts)), 1 / (n_nodes / 8 + 1)
    for target in range(len(starts)):
        start, stop, switching = starts[target], starts[target] + lengths[target], 1 / (lengths[target] + 1)
        plain, biased, taken_out = 1 - _BIASED_START, _BIASED_START * peek(odds, peek(codes, start)), 0.0
        for position in range(start + 1, stop):
            emission = peek(odds, peek(codes, position))
            plain, biased = (
                plain * (1 - switching) + biased * returning,
                plain * (switching * emission) + biased * ((1 - returning) * emission),
            )
            if biased > 1e100:
                plain, biased, taken_out = plain * 1e-100, biased * 1e-100, taken_out + math.log(1e100)
        scores[target] = math.log(plain + biased) + taken_out
    return scores
