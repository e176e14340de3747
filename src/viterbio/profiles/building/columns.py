"""How much each row of an alignment counts, and which of its columns become match states."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.building.residues import Coding
from viterbio.runtime.jit import kernel

_HALF = 0.5  # Weighting has its own thresholds for fragments and consensus columns, whatever the build's are.


class Extents(NamedTuple):
    """For each row: how many `residues` it has, and the (start, stop) of those and of all that is not ~."""

    residues: NDArray[np.int64]
    occupied: NDArray[np.int64]
    known: NDArray[np.int64]

    def spans(self, fragments: NDArray[np.bool_]) -> NDArray[np.int64]:
        """Return the columns about which each row says something: a fragment's end gaps are no deletions."""
        return np.where(fragments[:, None], self.occupied, self.known)


def measure_rows(codes: NDArray[np.uint8], coding: Coding) -> Extents:
    extents = Extents(np.zeros(len(codes), np.int64), *np.zeros((2, len(codes), 2), np.int64))
    _measure(codes, coding.is_residue, coding.missing, *extents)
    return extents


def weigh_rows(
    codes: NDArray[np.uint8], coding: Coding, extents: Extents, consensus: NDArray[np.bool_] | None
) -> NDArray[np.float64]:
    """Return position-based weights (Henikoff and Henikoff 1994) with a mean of 1.

    Only `consensus` columns count, by default those that are mostly residues.
    """
    spans = extents.spans(np.diff(extents.occupied)[:, 0] < _HALF * codes.shape[1])
    counts = _count_columns(codes, np.ones(len(codes)), spans, len(coding.letters))
    if consensus is None:
        consensus = counts[:, coding.gap] < _HALF * counts[:, :-2].sum(axis=1)
    symbols = counts[:, : coding.gap]
    credits = np.zeros_like(counts)
    used = (symbols > 0) & (consensus[:, None] if consensus.any() else True)
    np.divide(1, symbols * used.sum(axis=1, keepdims=True), out=credits[:, : coding.gap], where=used)
    weights = _mean_credits(codes, credits)
    return weights / weights.mean() if weights.any() else np.ones(len(codes))


def find_match_columns(
    codes: NDArray[np.uint8],
    coding: Coding,
    weights: NDArray[np.float64],
    spans: NDArray[np.int64],
    min_occupancy: float,
) -> NDArray[np.bool_]:
    counts = _count_columns(codes, weights, spans, len(coding.letters))
    residues = counts[:, coding.is_residue].sum(axis=1)
    # An even split must not be decided by rounding.
    chosen: NDArray[np.bool_] = residues >= (min_occupancy - 1e-9) * (residues + counts[:, coding.gap])
    chosen &= residues > 0
    return chosen


@kernel
def _measure(codes: Any, is_residue: Any, missing: int, residues: Any, occupied: Any, known: Any) -> None:
    for row in range(len(codes)):
        for column, code in enumerate(codes[row]):
            if is_residue[code]:
                if not residues[row]:
                    occupied[row, 0] = column
                occupied[row, 1] = column + 1
                residues[row] += 1
            if code != missing:
                if not known[row, 1]:
                    known[row, 0] = column
                known[row, 1] = column + 1


@kernel
def _count_columns(codes: Any, weights: Any, spans: Any, n_codes: int) -> NDArray[np.float64]:
    counts = np.zeros((codes.shape[1], n_codes))
    for row in range(len(codes)):
        for column in range(spans[row, 0], spans[row, 1]):
            counts[column, codes[row, column]] += weights[row]
    return counts


@kernel
def _mean_credits(codes: Any, credits: Any) -> NDArray[np.float64]:
    """Return each row's mean over the residues that earn anything; `credits` is (columns, codes)."""
    means = np.zeros(len(codes))
    for row in range(len(codes)):
        total, earners = 0.0, 0
        for column, code in enumerate(codes[row]):
            total += credits[column, code]
            earners += credits[column, code] > 0
        means[row] = total / max(earners, 1)
    return means
