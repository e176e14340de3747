"""From counts to probabilities: entropy weighting, and the means of the posterior distributions."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viterbio.profiles.building.counts import NodeCounts
from viterbio.profiles.building.priors import Prior
from viterbio.profiles.building.roots import bisect
from viterbio.profiles.profile import normalize_rows, normalize_transitions
from viterbio.profiles.transitions import DD, MD
from viterbio.runtime.jit import kernel

_TOTAL_BITS = 45.0  # What a short profile must still be able to score, beyond the cost of a local alignment.


def mean_relative_entropy(match: NDArray[np.float64], background: NDArray[np.float64]) -> float:
    """Return the bits that a match state is expected to score on a true residue."""
    return float((match * np.log2(np.where(match > 0, match / background, 1))).sum() / len(match))


def find_effective_count(
    counts: NodeCounts, rows: int, prior: Prior, background: NDArray[np.float64]
) -> float:
    """Return how many sequences the rows should count for. A vaguer profile finds more distant relatives."""
    nodes = len(counts.match)
    target = max(prior.least_bits, (_TOTAL_BITS + math.log2(nodes * (nodes + 1) / 2)) / nodes)

    def excess(effective: float) -> float:
        match = _match_means(counts.match * (effective / rows), prior)
        return mean_relative_entropy(match, background) - target

    return float(rows) if excess(rows) <= 0 else bisect(excess, 0, rows, tolerance=0.01)


def estimate(counts: NodeCounts, scale: float, prior: Prior) -> dict[str, Any]:
    """Return a profile's three arrays, by name, for counts multiplied by `scale`."""
    transitions = counts.transitions * scale + prior.transitions
    transitions[-1, MD] = transitions[[0, -1], DD] = 0  # Those delete states do not exist.
    return {
        "match": _match_means(counts.match * scale, prior),
        "insert": normalize_rows(counts.insert * scale + prior.insert),
        "transitions": normalize_transitions(transitions),
    }


def _match_means(counts: NDArray[np.float64], prior: Prior) -> NDArray[np.float64]:
    log_weights = _log_evidence(counts, prior.match) + np.log(prior.mixture)
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    weights /= counts.sum(axis=1, keepdims=True) + prior.match.sum(axis=0)
    return normalize_rows(counts * weights.sum(axis=1, keepdims=True) + weights @ prior.match.T)


@kernel
def _log_evidence(counts: Any, alphas: Any) -> NDArray[np.float64]:
    """Return (nodes, components): the log chance of the counts, but for a term that components share."""
    evidence = np.zeros((len(counts), alphas.shape[1]))
    seen = np.zeros(len(counts))
    for component in range(alphas.shape[1]):
        seen[:], strength = 0.0, 0.0
        for symbol in range(len(alphas)):
            alpha = alphas[symbol, component]
            strength, unseen = strength + alpha, math.lgamma(alpha)
            # In a shallow alignment, few counts differ from the one before.
            last = term = 0.0
            for node in range(len(counts)):
                count = counts[node, symbol]
                if count:
                    if count != last:
                        last, term = count, math.lgamma(count + alpha) - unseen
                    evidence[node, component] += term
                    seen[node] += count
        unseen, last, term = math.lgamma(strength), 0.0, 0.0
        for node in range(len(counts)):
            if seen[node] != last:
                last, term = seen[node], unseen - math.lgamma(strength + seen[node])
            evidence[node, component] += term
    return evidence
