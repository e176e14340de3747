"""A family's own thresholds of score, which alignments and profiles both carry."""

import math

from viterbio.runtime.read_only import ReadOnlyDict

CUTOFFS = ("GA", "TC", "NC")


class Cutoffs(ReadOnlyDict[str, tuple[float, float]]):
    """For each kind of cutoff, the least bit scores of a sequence and of a domain."""


def read_cutoff(text: str) -> tuple[float, float]:
    """Return the bit scores for a sequence and a domain. Nucleotide families give one for both."""
    scores = [float(word) for word in text.partition(";")[0].split()]  # Old Pfam has a second pair after it.
    if len(scores) not in (1, 2) or not math.isfinite(sum(scores)):
        raise ValueError
    return scores[0], scores[-1]
