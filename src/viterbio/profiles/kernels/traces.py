"""What is read off a domain's alignment."""

import math

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.kernels.layout import DELETE, INSERT, MATCH, N_CODES
from viterbio.runtime.arrays import Bytes, Floats, Singles
from viterbio.runtime.jit import kernel


@kernel
def trace_steps(
    places: NDArray[np.int32], posteriors: Singles, codes: Bytes, odds: Singles
) -> tuple[tuple[int, int, int, int], Bytes, Singles, NDArray[np.bool_]]:
    """Return the spans of residues and nodes; then each step's kind, posterior and whether it is favoured."""
    first, last = 0, len(places)
    while first < last and places[first] < 0:
        first += 1
    while first < last and places[last - 1] < 0:
        last -= 1
    first_node, last_node = (
        ((places[first] - 1) // 2, (places[last - 1] + 1) // 2) if first < last else (0, 0)
    )
    size = last_node - first_node
    for position in range(first, last):
        size += 1 - places[position] % 2
    steps, shares, favoured = (
        np.full(size, DELETE, np.uint8),
        np.zeros(size, np.float32),
        np.zeros(size, np.bool_),
    )
    inserted = 0
    for position in range(first, last):
        node, is_insert = divmod(places[position] - 1, 2)
        inserted += is_insert
        step = node - first_node + inserted
        steps[step], shares[step] = INSERT if is_insert else MATCH, posteriors[position]
        favoured[step] = not is_insert and codes[position] < odds.shape[1] and odds[node, codes[position]] > 1
    return (first, last, first_node, last_node), steps, shares, favoured


@kernel
def expected_bias(occupancy: Singles, odds: Singles, codes: Bytes, bias: Floats) -> float:
    """Set each residue's log odds under the mean emissions of the states expected, and return the sum."""
    means = np.ones(N_CODES)  # States other than matches emit the background.
    for node in range(len(occupancy)):
        share = occupancy[node] / len(codes)
        for code in range(N_CODES):
            means[code] += share * (odds[node, code] - 1)
    for code in range(N_CODES):
        means[code] = math.log(max(means[code], 1e-30))
    total = 0.0
    for position in range(len(codes)):
        bias[position] = means[codes[position]]
        total += bias[position]
    return total
