"""A profile's odds against the composition of one envelope, which is how a locus is corrected for bias."""

import numpy as np

from viterbio.profiles.kernels.forward import forward, single_flanks
from viterbio.profiles.kernels.layout import N_CODES, N_FLANKS, NodeWeights
from viterbio.profiles.kernels.weights import aligned_zeros, work_for
from viterbio.runtime.arrays import Bytes, Floats, Singles
from viterbio.runtime.jit import kernel
from viterbio.runtime.vector import flush_subnormals
from viterbio.runtime.vector_type import Lanes


@kernel
def local_emissions(weights: NodeWeights, codes: Bytes, members: Floats, prior: float) -> Singles:
    """Return the emissions against the composition of `codes`, mixed with a share `prior` of an even one.

    `members` (bases, letters) shares each letter among its bases. Only the letters in `codes` are filled.
    """
    (n_bases, n_letters), counts = members.shape, np.zeros(N_CODES)
    for code in codes:
        counts[code] += 1
    emissions, frequencies = (
        aligned_zeros(N_CODES, weights.emissions.shape[1]),
        np.full(n_bases, prior / n_bases),
    )
    for base in range(n_bases):
        for code in range(n_letters):
            frequencies[base] += (1 - prior) * members[base, code] * counts[code] / len(codes)
        factor = np.float32(1 / (n_bases * frequencies[base]))
        for node in range(emissions.shape[1]):
            emissions[base, node] = weights.emissions[base, node] * factor
    for code in range(n_bases, n_letters):
        for node in range(emissions.shape[1] if counts[code] else 0):
            score = total = 0.0
            for base in range(n_bases):
                if members[base, code]:
                    score += frequencies[base] * np.log(emissions[base, node])
                    total += frequencies[base]
            emissions[code, node] = np.exp(score / total)
    return emissions


@kernel
def envelope_score(semiring: Lanes, weights: NodeWeights, codes: Bytes) -> float:
    """Return the log odds of all paths with one domain."""
    no_rows, no_matrix, flushed = np.empty((0, N_FLANKS)), np.empty(0, np.float32), flush_subnormals(True)
    score = forward(
        semiring, weights, codes, single_flanks(len(codes)), work_for(weights), no_rows, no_matrix
    )
    flush_subnormals(flushed)
    return score
